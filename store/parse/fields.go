package parse

// Fields say what must not be stored. A glob names paths such as net.ip, and all that they hold;
// * stands for any run of characters.
type Fields struct {
	Keep   []string    `toml:"keep_fields"` // if any, other fields are dropped; keys that give parts stay
	Drop   []string    `toml:"drop_fields"` // even keys that would give parts
	Redact []Redaction `toml:"redact"`
}

// A Redaction replaces what Pattern matches, or else the whole value, in the fields that Field
// names, or else anywhere.
type Redaction struct {
	Field   string `toml:"field"`   // a glob
	Pattern string `toml:"pattern"` // a regular expression
	With    string `toml:"with"`    // "[redacted]" if empty; $1 is Pattern's first group
}
