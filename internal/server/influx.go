package server

import (
	"cmp"
	"io"
	"net/http"
	"strings"
	"time"

	"edgelog/internal/parse"
	"edgelog/internal/server/reply"
	"edgelog/internal/text/units"
)

// influxPrecisions has the names of both versions of the API.
var influxPrecisions = map[string]time.Duration{
	"n": time.Nanosecond, "ns": time.Nanosecond, "u": time.Microsecond, "us": time.Microsecond, "µs": time.Microsecond,
	"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour,
}

func (s *Server) addInfluxRoutes(t *router) {
	t.writeForeign("POST /write", s.influxWrite, failAsInflux)
	t.writeForeign("POST /api/v2/write", s.influxWrite, failAsInflux)
	t.writeForeign("POST /query", influxQuery, failAsInflux)
	t.anyone("GET /ping", influxPing)
}

func (s *Server) influxWrite(w http.ResponseWriter, r *http.Request) error {
	params := r.URL.Query()
	unit, isKnown := influxPrecisions[params.Get("precision")]
	if !isKnown && params.Get("precision") != "" {
		return reply.Refuse(http.StatusBadRequest, "%.20q is not a precision: use ns, us, ms, s, m or h", params.Get("precision"))
	}
	bucket := cmp.Or(params.Get("bucket"), params.Get("db"))
	dropParams(r, "precision", "bucket", "db", "org", "orgID", "rp", "consistency", "u", "p")
	err := s.shipping(viaInflux, func(c *shipment) (func(http.ResponseWriter) error, error) {
		c.options.Format, c.options.EpochUnit = parse.Influx, unit
		return c.influx(bucket)
	})(w, r)
	if err != nil && reply.StatusOf(err) == http.StatusTooManyRequests { // Telegraf's first output drops a batch on any 4xx
		return reply.Refuse(http.StatusServiceUnavailable, "%v", err)
	}
	return err
}

func (c *shipment) influx(bucket string) (func(http.ResponseWriter) error, error) {
	if err := c.readAll(true); err != nil {
		return nil, err
	}
	return func(w http.ResponseWriter) error {
		// Clients know the words "partial write", and log them without trying again.
		if c.Refused > 0 {
			return reply.Refuse(http.StatusBadRequest, "partial write: %s", c.Complaint())
		} else if c.total.Unparsed > 0 {
			return reply.Refuse(http.StatusBadRequest, "partial write: unable to parse %s as line protocol; everything is stored, and that as text",
				units.Count(c.total.Unparsed, "line"))
		}
		w.WriteHeader(http.StatusNoContent)
		return nil
	}, c.Influx(c.whole, bucket)
}

// influxQuery agrees to the CREATE DATABASE that Telegraf sends at its start. There is nothing to create.
func influxQuery(w http.ResponseWriter, r *http.Request) error {
	const maxFormBytes = 4 << 10
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	if !strings.HasPrefix(strings.ToUpper(strings.TrimSpace(r.FormValue("q"))), "CREATE DATABASE ") {
		return reply.Refuse(http.StatusBadRequest, "of InfluxQL, only CREATE DATABASE is taken: ask questions at /api/v1/sql")
	}
	reply.MarkJSON(w)
	_, _ = io.WriteString(w, `{"results":[{"statement_id":0}]}`+"\n")
	return nil
}

func influxPing(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("X-Influxdb-Version", "1.8-edgelog") // 1.8 has both write routes
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// failAsInflux gives the cause under the names that the clients of each version read.
func failAsInflux(w http.ResponseWriter, _ *http.Request, err error) {
	codes := map[int]string{http.StatusUnauthorized: "unauthorized", http.StatusForbidden: "forbidden",
		http.StatusRequestEntityTooLarge: "request too large", http.StatusServiceUnavailable: "unavailable"}
	reply.MarkJSON(w)
	reply.WriteStatus(w, err)
	_ = reply.JSON(w, map[string]string{"error": reply.Explain(err), "code": cmp.Or(codes[reply.StatusOf(err)], "invalid"), "message": reply.Explain(err)})
}
