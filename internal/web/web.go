// Package web holds the web page: plain ES modules, served as they are written.
package web

import (
	"bytes"
	"embed"
	"fmt"
	"hash/crc32"
	"io/fs"
	"net/http"
	"path"
	"time"
)

//go:embed index.html assets
var files embed.FS

// Assets is the folder of every file but the page itself.
const Assets = "/assets/"

// policy lets the page run only its own files and talk only to its own server. With Trusted Types
// and no policy to make them, a browser refuses to turn any string into markup or code.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Serve answers with a file of the page. If there is none at the path, it writes nothing and returns false.
func Serve(w http.ResponseWriter, r *http.Request) bool {
	name := r.URL.Path[1:]
	if name == "" {
		name = "index.html"
	}
	content, err := read(name)
	if err != nil {
		return false
	}
	header := w.Header()
	header.Set("Content-Type", contentType(name))
	header.Set("Content-Security-Policy", policy)
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-cache") // ask each time, so that an upgrade never mixes old files with new
	header.Set("ETag", fmt.Sprintf(`"%x-%x"`, len(content), crc32.ChecksumIEEE(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	return true
}

// read gives a file. The style sheets are joined in order of name, to spare a request for each.
func read(name string) (content []byte, err error) {
	if name != "assets/style.css" {
		return files.ReadFile(name)
	}
	sheets, err := fs.Glob(files, "assets/style/*.css")
	for _, sheet := range sheets {
		part, err := files.ReadFile(sheet)
		if err != nil {
			return nil, err
		}
		content = append(content, part...)
	}
	return content, err
}

// contentType does not ask package mime, whose answers depend on the machine's files.
func contentType(name string) string {
	switch path.Ext(name) {
	case ".html":
		return "text/html; charset=utf-8"
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".css":
		return "text/css; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	}
	return "text/plain; charset=utf-8"
}
