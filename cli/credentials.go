package cli

import (
	"edgelog/internal/config"
	"edgelog/internal/server/port"
)

// loadCredentials reads the tokens and the certificate, and refuses to expose the logs.
func loadCredentials(cfg *config.Config) (credentials port.Credentials, err error) {
	if credentials.Tokens, err = cfg.Grants(); err != nil {
		return credentials, err
	}
	if credentials.Certificate, err = cfg.TLS.Certificate(); err != nil {
		return credentials, err
	}
	return credentials, requireToken(cfg.Listen.Address, credentials)
}

func requireToken(listen string, credentials port.Credentials) error {
	if credentials.Protect(listen) {
		return nil
	}
	return usagef("listening on %s would open the logs to the network: set EDGELOG_TOKEN, --token-file or [tokens.NAME], or listen on 127.0.0.1", listen)
}
