package access

import "crypto/sha256"

// Tokens holds the grant of each token. It keeps only their hashes, so the time that a look-up
// takes says nothing about a token.
type Tokens map[[sha256.Size]byte]*Grant

// Add gives a token its grant. It reports false if the token has one already.
func (t Tokens) Add(token string, grant *Grant) bool {
	if t.Find(token) != nil {
		return false
	}
	t[sha256.Sum256([]byte(token))] = grant
	return true
}

// Find returns nil for an unknown token.
func (t Tokens) Find(token string) *Grant { return t[sha256.Sum256([]byte(token))] }
