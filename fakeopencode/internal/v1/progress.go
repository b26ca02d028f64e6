package v1

import "github.com/seatcheck/seatcheck/fakeopencode/internal/engine"

// Progress implements [engine.Dialect].
func (d *Dialect) Progress(s *engine.Step, call *engine.Part, title string, metadata map[string]any) {
	call.Title, call.Metadata = title, metadata
	d.emitPart(s.Message, call)
}

// Stalled implements [engine.Dialect]. No delta is ever held back.
func (d *Dialect) Stalled(*engine.Step) {}
