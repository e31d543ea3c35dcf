package s3test

import (
	"io"
	"net/http"
	"strings"
	"time"
)

// page is well-formed XML too, and longer than a small object.
var page = "<html><body><p>" + strings.Repeat("Please sign in. ", 4000) + "</p></body></html>"

// ForeignReplies are what a proxy or a captive portal may answer in a bucket's place, by name.
var ForeignReplies = map[string]http.HandlerFunc{
	"page 200":   reply(http.StatusOK, "text/html", page),
	"page 403":   reply(http.StatusForbidden, "text/html", page),
	"page 404":   reply(http.StatusNotFound, "text/html", page),
	"xml 200":    reply(http.StatusOK, "application/xml", page),
	"empty 200":  reply(http.StatusOK, "", ""),
	"empty 204":  reply(http.StatusNoContent, "", ""),
	"empty 404":  reply(http.StatusNotFound, "", ""),
	"empty page": reply(http.StatusOK, "text/html", ""),
	"file in ranges": func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("ETag", `"portal"`)
		http.ServeContent(w, r, "", time.Now(), strings.NewReader(page))
	},
	"another bucket's 404": reply(http.StatusNotFound, "application/xml", "<Error><Code>NoSuchKey</Code></Error>"),
}

func reply(status int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}
