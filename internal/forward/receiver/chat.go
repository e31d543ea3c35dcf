package receiver

import (
	"context"
	"mime"
	"net/http"
	"strings"
	"time"

	"edgelog/internal/alert/event"
	"edgelog/internal/text/clip"
	"edgelog/internal/text/output"
)

const (
	maxTitleBytes = 250
	// ntfy turns a message of more than 4,096 bytes into an attachment, and Slack refuses a section of more than 3,000.
	maxNtfyBytes, maxSlackBytes = 4000, 2900
)

// title says what happened, in one line.
func title(e *event.Event) string {
	text := strings.ToUpper(string(e.Status)) + ": " + e.Rule
	if e.Device != "" {
		text += " on " + e.Device
	}
	return clip.Text(output.Escape(text+" ("+e.Gateway+")"), maxTitleBytes)
}

// details has the most useful lines first, since it may be cut short.
func details(e *event.Event, maxBytes int) string {
	const layout = time.DateTime + " MST"
	lines := []string{e.Headline()}
	if values := e.ValueList(); values != "" {
		lines = append(lines, values)
	}
	switch since := e.StartsAt.Local().Format(layout); {
	case e.OneOff:
		lines = append(lines, "At "+since)
	case e.Status == event.Resolved:
		lines = append(lines, "From "+since+" until "+e.EndsAt.Local().Format(layout))
	default:
		lines = append(lines, "Since "+since)
	}
	for _, line := range e.Records {
		lines = append(lines, "", line.Text)
	}
	if len(e.Before) > 0 {
		lines = append(lines, "", "Just before:")
	}
	for _, line := range e.Before {
		lines = append(lines, line.Text)
	}
	for i := range lines {
		lines[i] = output.Escape(lines[i])
	}
	return clip.Text(strings.Join(lines, "\n"), maxBytes)
}

func sendToNtfy(ctx context.Context, to *endpoint, e *event.Event) error {
	priority, tag := "high", "rotating_light"
	if e.Status == event.Resolved {
		priority, tag = "default", "white_check_mark"
	}
	// ntfy decodes RFC 2047 in headers, so a title that only looks encoded must be encoded too.
	header := http.Header{"Title": {mime.BEncoding.Encode("utf-8", strings.ReplaceAll(title(e), "=?", "=\u200b?"))}, "Tags": {tag}, "Priority": {priority}}
	if e.Link != "" {
		header.Set("Click", output.Escape(e.Link))
	}
	_, err := to.send(ctx, request{contentType: "text/plain; charset=utf-8", header: header, body: []byte(details(e, maxNtfyBytes))})
	return err
}

type slackMessage struct {
	Text   string       `json:"text"` // for the notification on a phone
	Markup bool         `json:"mrkdwn"`
	Blocks []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// slackEscaper keeps a device from writing <!channel> or a link.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func newSlackMessage(e *event.Event) slackMessage {
	section := func(kind, text string) slackBlock {
		return slackBlock{"section", slackText{kind, clip.Text(text, maxSlackBytes)}}
	}
	heading := slackEscaper.Replace(title(e))
	message := slackMessage{
		Text:   strings.ToUpper(string(e.Status)) + ": " + slackEscaper.Replace(clip.Text(output.Escape(e.Headline()), maxTitleBytes)),
		Blocks: []slackBlock{section("plain_text", heading), section("plain_text", slackEscaper.Replace(details(e, maxSlackBytes)))},
	}
	if e.Link != "" {
		message.Blocks = append(message.Blocks, section("mrkdwn", "<"+slackEscaper.Replace(e.Link)+"|Open the records>"))
	}
	return message
}
