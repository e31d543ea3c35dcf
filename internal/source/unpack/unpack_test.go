package unpack

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

func read(r io.Reader) (string, error) {
	packing, r, err := Sniff(r)
	if err == nil {
		r, err = Reader(r, packing, 1<<20)
	}
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(r)
	return string(text), err
}

func pack(t *testing.T, text string, open func(io.Writer) io.WriteCloser) string {
	var packed bytes.Buffer
	w := open(&packed)
	if _, err := io.WriteString(w, text); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot pack")
	}
	return packed.String()
}

func gzipped(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }

func zstandard(w io.Writer) io.WriteCloser {
	encoder, _ := zstd.NewWriter(w, zstd.WithWindowSize(4<<20))
	return encoder
}

func TestPackings(t *testing.T) {
	for name, c := range map[string]struct{ in, want string }{
		"empty":       {"", ""},
		"one byte":    {"a", "a"},
		"bytes stay":  {"\xef\xbb\xbfa\xff\r\n", "\xef\xbb\xbfa\xff\r\n"},
		"joined gzip": {pack(t, "a\n", gzipped) + pack(t, "b\n", gzipped), "a\nb\n"},
		"zstd":        {pack(t, "a\n", zstandard), "a\n"},
	} {
		if got, err := read(iotest.OneByteReader(strings.NewReader(c.in))); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestFailuresAreNotEnds(t *testing.T) {
	packed := pack(t, "a line\n", gzipped)
	for name, r := range map[string]io.Reader{
		"cut gzip":   strings.NewReader(packed[:len(packed)-6]),
		"cut header": strings.NewReader(packed[:4]),
		"broken off": io.MultiReader(strings.NewReader("a"), iotest.ErrReader(io.ErrUnexpectedEOF)),
	} {
		if _, err := read(r); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := read(strings.NewReader(pack(t, strings.Repeat("a line\n", 1<<20), zstandard))); !errors.Is(err, ErrWindow) {
		t.Errorf("large window: got %v", err)
	}
}

func TestForeignPackingsAreRefused(t *testing.T) {
	for _, f := range foreign {
		if _, _, err := Sniff(strings.NewReader(f.magic + "rest")); err == nil || !strings.Contains(err.Error(), f.unpacker) {
			t.Errorf("%s: got %v", f.name, err)
		}
	}
	for _, text := range []string{"PK", "PKI ready\n", "BZh", "BZh91 and on\n", "7z\n"} {
		packing, r, err := Sniff(strings.NewReader(text))
		if got, _ := io.ReadAll(r); err != nil || packing != Plain || string(got) != text {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}
