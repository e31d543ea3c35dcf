package link

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"

	"edgelog/internal/api/access"
	"edgelog/internal/config"
	"edgelog/internal/hub/tunnel"
	"edgelog/internal/server/reply"
	"edgelog/internal/text/clip"
)

// reportAllowance is how far past its daily limit a gateway still tells the hub how it is.
const reportAllowance = 256 << 10

var errDailyLimit = errors.New("the hub has used up this gateway's daily_limit")

// handler answers the requests in one tunnel.
func (l *Link) handler(settings config.HubSettings) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer l.meter.saveIfGrown()
		switch {
		case r.URL.Path == tunnel.PingPath:
		case r.URL.Path == tunnel.ReportPath && l.meter.Allows(-reportAllowance):
			_ = reply.JSON(w, l.Report())
		case !l.meter.Allows(0):
			reply.Fail(w, reply.Refuse(http.StatusForbidden, "%v", errDailyLimit))
		default:
			limited := &limitedWriter{ResponseWriter: w, meter: l.meter}
			r.Body = limitedBody{r.Body, l.meter}
			if l.Handler.ServeHTTP(limited, r.WithContext(access.With(r.Context(), grantFor(r, settings.Rights)))); limited.isCutOff {
				panic(http.ErrAbortHandler) // the reply must not look whole
			}
		}
	})
}

// grantFor gives the hub its rights, under the name of whoever asked it.
func grantFor(r *http.Request, rights access.Rights) *access.Grant {
	grant := &access.Grant{Name: "hub", Rights: rights, IsHub: true, IsOpenPort: r.Header.Get(tunnel.OpenPortHeader) != ""}
	if r.Header.Get(tunnel.ReadOnlyHeader) != "" {
		grant.Rights &^= access.Write
	}
	if caller, err := url.PathUnescape(r.Header.Get(tunnel.CallerHeader)); err == nil && caller != "" {
		grant.Name += ":" + clip.Text(caller, 80)
	}
	return grant
}

// A limitedWriter ends a reply once the day's bytes are used up.
type limitedWriter struct {
	http.ResponseWriter
	meter    *meter
	isCutOff bool
}

func (w *limitedWriter) Write(data []byte) (written int, err error) {
	const step = 16 << 10 // by which the limit may be passed
	for part := range slices.Chunk(data, step) {
		if w.isCutOff = w.isCutOff || !w.meter.Allows(0); w.isCutOff {
			return written, errDailyLimit
		}
		n, err := w.ResponseWriter.Write(part)
		if written += n; err != nil {
			return written, err
		}
	}
	w.meter.saveIfGrown()
	return written, nil
}

// FlushError lets http.ResponseController flush. There is no Unwrap on purpose, so that it cannot set deadlines. A route sets
// one before each write and leaves it set, and HTTP/2 would then end a tail that is only quiet. The tunnel's pings notice a hub that is gone.
func (w *limitedWriter) FlushError() error {
	return http.NewResponseController(w.ResponseWriter).Flush()
}

type limitedBody struct {
	io.ReadCloser
	meter *meter
}

func (b limitedBody) Read(into []byte) (int, error) {
	if !b.meter.Allows(0) {
		return 0, errDailyLimit
	}
	return b.ReadCloser.Read(into)
}
