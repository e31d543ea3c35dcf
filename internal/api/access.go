package api

// Access is the reply of /api/v1/access: what the caller may do.
type Access struct {
	TokenRequired bool     `json:"token_required"`
	Name          string   `json:"name,omitempty"`
	Write         bool     `json:"write"`
	Read          bool     `json:"read"`
	Admin         bool     `json:"admin"`
	Upkeep        bool     `json:"upkeep,omitempty"` // may use the routes that need admin only once a token is set
	Hub           bool     `json:"hub,omitempty"`
	Gateway       string   `json:"gateway,omitempty"` // this one's name, for a caller that may read its status
	Confined      bool     `json:"confined"`
	Views         []string `json:"views,omitempty"`
	Devices       []string `json:"devices,omitempty"`
}
