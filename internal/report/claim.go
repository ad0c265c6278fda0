package report

// Claim is a sealed claim that the change touches, and what became of it.
type Claim struct {
	Sidecar     string `json:"sidecar"`
	ID          string `json:"id"`
	Text        string `json:"text"`
	LoadBearing bool   `json:"load_bearing"`
	State       string `json:"state"`
	Detail      string `json:"detail,omitempty"`
	// Alteration is what the change did to the claim itself.
	Alteration string `json:"alteration"`
	AcceptedBy string `json:"accepted_by,omitempty"`
}
