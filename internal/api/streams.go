package api

// A StreamList names the streams that have records.
type StreamList struct {
	Streams []string `json:"streams"`
}
