package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"

	"edgelog/internal/roots"
)

// TLS names the files with which serve proves who it is, and with which commands check that.
type TLS struct {
	CertFile string `toml:"cert_file,omitempty"`
	KeyFile  string `toml:"key_file,omitempty"`
	CAFile   string `toml:"ca_file,omitempty"`
}

// Certificate reads what serve shows to its clients. It is nil if serve speaks plain HTTP.
func (t TLS) Certificate() (*tls.Certificate, error) {
	if t.CertFile == "" && t.KeyFile == "" {
		return nil, nil
	}
	if t.CertFile == "" || t.KeyFile == "" {
		return nil, errors.New("TLS needs a certificate and its key: give both --tls-cert and --tls-key, or tls.cert_file and tls.key_file")
	}
	chain, err := readText(t.CertFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read the TLS certificate: %w", err)
	}
	key, err := readText(t.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read the TLS key: %w", err)
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, fmt.Errorf("%s and %s are not a certificate and its key, as PEM with no password: %w", t.CertFile, t.KeyFile, err)
	}
	return &pair, nil
}

// Authorities reads whom commands trust to vouch for a gateway. It is nil for the system's own list.
func (t TLS) Authorities() (*x509.CertPool, error) {
	if t.CAFile == "" {
		return nil, nil
	}
	text, err := readText(t.CAFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read the CA's certificate: %w", err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s holds no certificate as PEM: convert it with 'openssl x509 -inform der'", t.CAFile)
	}
	return pool, nil
}

// settle passes the names of the files through resolve.
func (t *TLS) settle(resolve func(*string)) {
	resolve(&t.CertFile)
	resolve(&t.KeyFile)
	resolve(&t.CAFile)
}

// ForClient reads the files: the CA that vouches for the server, and the client's own certificate.
func (t TLS) ForClient() (*tls.Config, error) {
	if t.CAFile == "" {
		roots.Load()
	}
	return t.read()
}

func (t TLS) read() (*tls.Config, error) {
	if (t.CertFile == "") != (t.KeyFile == "") {
		return nil, errors.New("give both cert_file and key_file, or neither")
	}
	own, err := t.Certificate()
	if err != nil {
		return nil, err
	}
	settings := &tls.Config{MinVersion: tls.VersionTLS12}
	if own != nil {
		settings.Certificates = []tls.Certificate{*own}
	}
	settings.RootCAs, err = t.Authorities()
	return settings, err
}

// ForServer reads the files. With a CA, every client must show a certificate from it.
func (t TLS) ForServer() (*tls.Config, error) {
	settings, err := t.read()
	if err == nil && settings.RootCAs != nil {
		settings.ClientCAs, settings.ClientAuth = settings.RootCAs, tls.RequireAndVerifyClientCert
	}
	return settings, err
}
