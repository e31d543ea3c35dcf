package main

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/russross/blackfriday/v2"

	"edgelog/cli"
	"edgelog/internal/hub/identity"
	"edgelog/internal/testkit"
)

var (
	startsAsTOML = regexp.MustCompile(`\A(\s*#.*\n)*\s*(\[\[?[a-z][\w.-]*\]|[a-z_]+ += )`)
	namesFile    = regexp.MustCompile(`\b(\w*file|csv) *= *"([^"]+)"`)
	namesProgram = regexp.MustCompile(`\bcommand *= *\["[^"]+"`)
)

func TestTOMLInTheManualAndHelpIsValid(t *testing.T) {
	found := 0
	try := func(where, text string) {
		if startsAsTOML.MatchString(text) {
			found++
			checkConfig(t, where, text)
		}
	}
	for _, page := range manual() {
		for _, block := range nodes(t, page, blackfriday.CodeBlock) {
			try(page, string(block.Literal))
		}
	}
	for _, cmd := range commands(cli.Root()) {
		for _, block := range regexp.MustCompile(`\n(\n+  .*)+`).FindAllString(cmd.Long, -1) {
			try(cmd.CommandPath(), block)
		}
	}
	if found < 10 {
		t.Fatalf("found only %d blocks", found)
	}
}

func TestPackagedConfigurationIsValidUncommented(t *testing.T) {
	const path = "../edgelog.toml"
	text, example := read(t, path), regexp.MustCompile(`(?m)^#([^ \n])`)
	checkConfig(t, path, text)
	checkConfig(t, path, example.ReplaceAllString(text, "$1"))
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		checkConfig(t, path, example.ReplaceAllString(paragraph, "$1"))
	}
}

// checkConfig runs 'config check' on text, beside a stand-in for each file that it names.
func checkConfig(t *testing.T, where, text string) {
	t.Helper()
	dir := t.TempDir()
	text = namesFile.ReplaceAllStringFunc(text, func(setting string) string {
		match := namesFile.FindStringSubmatch(setting)
		key, name := match[1], filepath.Base(match[2])
		testkit.Check(t, os.WriteFile(filepath.Join(dir, name), standIn(t, key, name), 0o600))
		return key + ` = "` + name + `"`
	})
	text = namesProgram.ReplaceAllString(text, `command = ["true"`)
	path := filepath.Join(dir, "edgelog.toml")
	testkit.Check(t, os.WriteFile(path, []byte(text), 0o600))
	if out, err := exec.CommandContext(t.Context(), "edgelog", "config", "check", "--config", path).CombinedOutput(); err != nil {
		t.Errorf("%s:\n%s\n%s", where, text, out)
	}
}

func standIn(t *testing.T, key, name string) []byte {
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	switch key {
	case "csv":
		return []byte("code,text,meaning\n104,Pressure,Too high\n")
	case "invite_file":
		return []byte(identity.NewInvitation("plant-7").String())
	case "url_file":
		return []byte("https://hooks.example.com/secret\n")
	case "keys_file":
		return []byte("AWS_ACCESS_KEY_ID=id\nAWS_SECRET_ACCESS_KEY=secret\n")
	case "cert_file", "ca_file":
		der, err := x509.CreateCertificate(nil, &x509.Certificate{SerialNumber: big.NewInt(1)}, &x509.Certificate{}, private.Public(), private)
		testkit.Check(t, err)
		return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	case "key_file":
		der, err := x509.MarshalPKCS8PrivateKey(private)
		testkit.Check(t, err)
		return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
	}
	return []byte("the-secret-in-" + name)
}
