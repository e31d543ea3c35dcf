// Package roots gives a bare gateway the CA certificates that its system lacks.
package roots

import (
	"crypto/x509"
	"sync"

	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// Load comes before a TLS client that has no CA of its own connects. Importing package fallback would
// do the same at every start, though few commands use TLS.
func Load() { load.Do(fallBack) }

var load sync.Once

func fallBack() {
	pool := x509.NewCertPool()
	if system, err := x509.SystemCertPool(); err == nil && !system.Equal(pool) {
		return
	}
	for root := range bundle.Roots() {
		if certificate, err := x509.ParseCertificate(root.Certificate); err == nil {
			pool.AddCertWithConstraint(certificate, root.Constraint)
		}
	}
	x509.SetFallbackRoots(pool)
}
