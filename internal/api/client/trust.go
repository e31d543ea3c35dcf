package client

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/url"
	"time"
)

// firstSetYear is before any time that a clock shows once it has been set.
const firstSetYear = 2025

// Trust makes a remote client believe these authorities, and no others.
func (c *Client) Trust(authorities *x509.CertPool) {
	base, _ := url.Parse(c.base) // Remote made it
	c.transport.TLSClientConfig = Trusting(authorities, base.Hostname(), time.Now())
}

// Trusting checks a certificate's signatures and name at any time. A machine with no clock battery
// starts in 1970, and then takes the start of the certificate for the date, if that is recent.
func Trusting(authorities *x509.CertPool, host string, now time.Time) *tls.Config {
	if now.Year() >= firstSetYear {
		return &tls.Config{RootCAs: authorities}
	}
	verify := func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: authorities, DNSName: host, Intermediates: x509.NewCertPool(),
			CurrentTime: time.Date(firstSetYear, 1, 1, 0, 0, 0, 0, time.UTC)}
		for _, certificate := range state.PeerCertificates {
			options.Intermediates.AddCert(certificate)
			if certificate.NotBefore.After(options.CurrentTime) {
				options.CurrentTime = certificate.NotBefore
			}
		}
		_, err := state.PeerCertificates[0].Verify(options)
		return err
	}
	return &tls.Config{InsecureSkipVerify: true, VerifyConnection: verify} // verify replaces the built-in check
}

// adviceFor says what to try when a gateway cannot be reached.
func adviceFor(err error) string {
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "check this machine's clock, and the dates of the gateway's certificate"
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return "name the certificate of the gateway's CA with --ca-file"
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return "call the gateway by a name that is in its certificate"
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return "the gateway does not speak TLS there: use http://, or give 'edgelog serve' a certificate"
	}
	return "check the address, and that 'edgelog serve' listens there"
}
