package events

import (
	"encoding/json"

	"github.com/seatcheck/seatcheck/connector/internal/mesh"
)

// A frame is the one part of a message on the events channel.
type frame struct {
	Kind     string  `json:"kind"`
	Protocol string  `json:"protocol"`
	ThreadID string  `json:"threadId"`
	RunID    string  `json:"runId"`
	Epoch    string  `json:"epoch"`
	Seq      int     `json:"seq"`
	Events   []event `json:"events"`
}

// frame encodes the first groups, which must be of one run.
func (h head) frame(groups int) []byte {
	f := frame{Kind: mesh.FrameKind, Protocol: "ag-ui/0.0.57", ThreadID: h.groups[0].Thread, RunID: h.groups[0].Run, Epoch: h.epoch, Seq: h.seq}
	for _, g := range h.groups[:groups] {
		f.Events = append(f.Events, g.Events...)
	}
	return encode(f)
}

// fitting counts the leading groups that make a frame of at most room bytes.
func (h head) fitting(room int) int {
	size := len(h.frame(1))
	for i, g := range h.groups {
		if i > 0 {
			size += len(encode(g.Events)) - len("[]") + len(",")
		}
		if size > room || g.Run != h.groups[0].Run {
			return i
		}
	}
	return len(h.groups)
}

// encode is for this package's own types, which hold nothing that JSON cannot.
func encode(v any) []byte {
	encoded, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return encoded
}
