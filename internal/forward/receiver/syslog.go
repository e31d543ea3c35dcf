package receiver

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"edgelog/internal/text/clip"
	"edgelog/internal/text/output"
	"edgelog/store"
	"edgelog/store/record"
)

const (
	// maxSyslogBytes is within rsyslog's default. It would take the rest of a longer message for a new one.
	maxSyslogBytes = 8000
	// Limits of RFC 5424.
	maxHostBytes, maxAppBytes = 255, 48
	maxParameterBytes         = 255

	facilityUser = 1 << 3
	// structuredID has the enterprise number that RFC 5612 sets aside for examples.
	structuredID = "edgelog@32473"
)

var severities = [...]int{record.NoLevel: 6, record.Trace: 7, record.Debug: 7, record.Info: 6, record.Warn: 4, record.Error: 3, record.Fatal: 2}

// syslog sends RFC 5424 messages, each after its length.
//
// The protocol has no acknowledgement, so a connection that breaks loses whatever was on its way. Each batch
// therefore has a connection of its own, and counts as taken once the server has read to its end and hung up.
type syslog struct {
	*link
	gateway string
}

func (s *syslog) Send(ctx context.Context, records []store.Record) error {
	frames := make([]byte, 0, bodySize(records))
	var message []byte
	for i := range records {
		message = s.appendMessage(message[:0], &records[i])
		frames = append(append(strconv.AppendInt(frames, int64(len(message)), 10), ' '), message...)
	}
	ctx, cancel, err := s.begin(ctx, len(frames))
	if err != nil {
		return err
	}
	defer cancel()
	return plain(ctx, s.deliver(ctx, frames))
}

func (s *syslog) deliver(ctx context.Context, frames []byte) error {
	settings, err := s.tlsSettings()
	if err != nil {
		return err
	}
	u, port := s.to.URL.Reveal(), "514"
	if settings != nil {
		settings.ServerName, port = u.Hostname(), "6514"
	}
	dialed, err := dial(ctx, "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port)))
	if err != nil {
		return err
	}
	socket := dialed.(*net.TCPConn)
	defer func() { _ = socket.Close() }()
	defer context.AfterFunc(ctx, func() { _ = socket.SetDeadline(time.Now()) })()

	conn, closeWrite := s.budget.Count(socket), socket.CloseWrite
	if settings != nil {
		secure := tls.Client(conn, settings)
		conn, closeWrite = secure, func() error { return cmp.Or(secure.CloseWrite(), socket.CloseWrite()) }
	}
	if _, err := conn.Write(frames); err != nil {
		return err
	}
	if err := closeWrite(); err != nil {
		return err
	}
	switch n, err := conn.Read(make([]byte, 1)); {
	case n > 0:
		return errors.New("it answers, which a syslog server does not: check the port, and whether it needs tls://")
	case !errors.Is(err, io.EOF):
		return err
	case hasUnacknowledgedBytes(socket): // it hung up while they were on their way
		return errHungUp
	}
	return nil
}

func (s *syslog) appendMessage(dst []byte, r *store.Record) []byte {
	dst = append(strconv.AppendInt(append(dst, '<'), int64(facilityUser+severities[r.Level]), 10), ">1 "...)
	dst = r.Time().AppendFormat(dst, "2006-01-02T15:04:05.999999Z")
	dst = appendWord(dst, cmp.Or(r.Device, s.gateway), maxHostBytes)
	dst = appendWord(dst, cmp.Or(r.Module, r.Type, "edgelog"), maxAppBytes)
	dst = append(dst, " - - ["+structuredID...)
	for _, name := range []string{"gateway", "stream", "device", "type"} {
		if value := part(r, name, s.gateway); value != "" {
			dst = append(append(append(dst, ' '), name...), `="`...)
			dst = append(append(dst, parameterEscaper.Replace(output.Escape(clip.Text(value, maxParameterBytes)))...), '"')
		}
	}
	dst = append(dst, ']')
	for _, text := range []string{r.Msg, r.Fields} {
		if text != "" {
			dst = output.AppendEscaped(append(dst, ' '), text) // a line end must not start a line of the server's file
		}
	}
	if len(dst) > maxSyslogBytes {
		return append(dst[:0], clip.Text(string(dst), maxSyslogBytes)...)
	}
	return dst
}

var parameterEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `]`, `\]`)

// appendWord appends a space and a part of the header, which takes only printable ASCII.
// Servers often name files after these, so it has no slash and starts with no dot.
func appendWord(dst []byte, word string, maxBytes int) []byte {
	dst = append(dst, ' ')
	for i, c := range []byte(cmp.Or(word[:min(len(word), maxBytes)], "-")) {
		if c <= ' ' || c > '~' || c == '/' || c == '.' && i == 0 {
			c = '_'
		}
		dst = append(dst, c)
	}
	return dst
}
