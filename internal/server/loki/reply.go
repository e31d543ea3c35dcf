package loki

import (
	"bufio"
	"math"
	"net/http"
	"strconv"

	"edgelog/internal/logql"
	"edgelog/internal/server/reply"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/remedy"
	"edgelog/store/record"
)

// succeed writes a reply whose data is a list between two texts. It holds one element at a time.
func succeed[T any](w http.ResponseWriter, before, after string, list []T, appendOne func([]byte, T) []byte, warnings []scan.Gap) error {
	reply.MarkJSON(w)
	reply.CutOffIfStalled(w)
	out := bufio.NewWriterSize(w, 32<<10)
	text := []byte(`{"status":"success","data":` + before + "[")
	for i, element := range list {
		if i > 0 {
			text = append(text, ',')
		}
		text = appendOne(text, element)
		_, _ = out.Write(text)
		text = text[:0]
	}
	_, _ = out.Write(append(appendWarnings(append(text, "]"+after...), warnings), "}\n"...))
	_ = out.Flush() // any of these fails only if the client has left
	return nil
}

func succeedWithResult[T any](w http.ResponseWriter, resultType string, list []T, appendOne func([]byte, T) []byte, warnings []scan.Gap) error {
	return succeed(w, `{"resultType":"`+resultType+`","result":`, "}", list, appendOne, warnings)
}

// writeObject writes a reply that has no status and data around it. Open is its JSON but for the closing brace.
func writeObject(w http.ResponseWriter, open []byte, warnings []scan.Gap) error {
	reply.MarkJSON(w)
	reply.CutOffIfStalled(w)
	_, _ = w.Write(append(appendWarnings(open, warnings), "}\n"...))
	return nil
}

func appendWarnings(dst []byte, warnings []scan.Gap) []byte {
	if len(warnings) == 0 {
		return dst
	}
	return reply.AppendList(append(dst, `,"warnings":`...), warnings, func(dst []byte, gap scan.Gap) []byte {
		return record.AppendQuoted(dst, remedy.ForCommands(gap.String()))
	})
}

func appendLabels(dst []byte, labels logql.Labels) []byte {
	dst = append(dst, '{')
	for i, label := range labels {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = record.AppendQuoted(append(record.AppendQuoted(dst, label.Name), ':'), label.Value)
	}
	return append(dst, '}')
}

func appendStream(dst []byte, stream logql.Stream) []byte {
	dst = append(appendLabels(append(dst, `{"stream":`...), stream.Labels), `,"values":`...)
	return append(reply.AppendList(dst, stream.Lines, func(dst []byte, line logql.Line) []byte {
		dst = append(strconv.AppendInt(append(dst, `["`...), line.Time, 10), `",`...)
		return append(record.AppendQuoted(dst, line.Text), ']')
	}), '}')
}

// A matrix writes the series of a metric's answer.
type matrix struct{ *logql.Matrix }

func (m matrix) appendRange(dst []byte, series logql.Series) []byte {
	dst = append(appendLabels(append(dst, `{"metric":`...), series.Labels), `,"values":[`...)
	for point, value := range series.Values {
		if !math.IsNaN(value) {
			dst = append(m.appendPoint(dst, point, value), ',')
		}
	}
	return append(dst[:len(dst)-1], "]}"...) // every series has a point
}

func (m matrix) appendInstant(dst []byte, series logql.Series) []byte {
	dst = append(appendLabels(append(dst, `{"metric":`...), series.Labels), `,"value":`...)
	return append(m.appendPoint(dst, 0, series.Values[0]), '}')
}

func (m matrix) appendPoint(dst []byte, point int, value float64) []byte {
	dst = strconv.AppendFloat(append(dst, '['), float64(m.Grid.At(point).UnixMilli())/1000, 'f', -1, 64)
	return append(strconv.AppendFloat(append(dst, `,"`...), value, 'f', -1, 64), `"]`...)
}
