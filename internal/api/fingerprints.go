package api

// FingerprintsType is that of the reply of /api/v1/fingerprints, which takes FilterParams. For each
// record it has MoreFingerprints and a columnar.Fingerprint. Then comes a JSON End, which starts with another byte.
const (
	FingerprintsType = "application/x-edgelog-fingerprints"
	MoreFingerprints = 1
)
