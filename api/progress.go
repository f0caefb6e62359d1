package api

// ProgressType in a request's Accept header asks for the progress of a check of many clusters. A reply of this type
// is lines of ProgressLine, and then the usual envelope on one line. Its HTTP status is 200 whatever the envelope says.
const ProgressType = "application/x-ndjson"

// ProgressLine is a line of such a reply. Progress is nil for the envelope.
type ProgressLine struct {
	Progress *Progress `json:"progress"`
}

// Progress counts clusters.
type Progress struct {
	Checked int `json:"checked"`
	Total   int `json:"total"`
}
