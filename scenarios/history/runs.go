package history

import (
	"errors"
	"fmt"
	"strings"
)

// Run is what the frames say of one turn.
type Run struct {
	Thread, ID string
	// Texts and Reasoning hold one string for each message, and Tools the name of each call.
	Texts, Reasoning, Tools []string
	// Close is [RunFinished] or [RunError], or empty while the run is open.
	Close string
}

// RunReader reads one seat's frames, as a consumer of its channel would. The zero value is ready.
type RunReader struct {
	Runs []Run

	threads map[string]Frame // the last frame of each
	used    map[string]bool  // the ids of runs
	open    map[string]bool  // the messages and tool calls of the open run
}

// Read takes in the next frame, and says what is wrong with it, if anything.
func (r *RunReader) Read(frame Frame) error {
	if r.threads == nil {
		r.threads, r.used, r.open = map[string]Frame{}, map[string]bool{}, map[string]bool{}
	}
	previous, known := r.threads[frame.ThreadID]
	r.threads[frame.ThreadID] = frame
	switch {
	case frame.Seq != previous.Seq+1:
		return fmt.Errorf("its seq is %d where %d was due", frame.Seq, previous.Seq+1)
	case known && frame.Epoch != previous.Epoch:
		return errors.New("its epoch is not that of its thread")
	}
	for _, event := range frame.Events {
		if err := r.readEvent(frame, event); err != nil {
			return fmt.Errorf("its %s %w", event.Type, err)
		}
	}
	return nil
}

// Open is the run that has not been closed, if there is one.
func (r *RunReader) Open() *Run {
	if last := len(r.Runs) - 1; last >= 0 && r.Runs[last].Close == "" {
		return &r.Runs[last]
	}
	return nil
}

func (r *RunReader) readEvent(frame Frame, event Event) error {
	run := r.Open()
	switch namesRun := event.ThreadID == frame.ThreadID && event.RunID == frame.RunID; {
	case event.Timestamp <= 0:
		return errors.New("has no timestamp")
	case (event.Type == RunStarted || event.Type == RunFinished) && !namesRun:
		return errors.New("does not name the frame's thread and run")
	case event.Type == RunStarted && run != nil:
		return errors.New("comes while another run is open")
	case event.Type == RunStarted && r.used[frame.RunID]:
		return errors.New("reuses a run's id")
	case event.Type == RunStarted:
		r.Runs, r.used[frame.RunID] = append(r.Runs, Run{Thread: frame.ThreadID, ID: frame.RunID}), true
		return nil
	case run == nil || run.ID != frame.RunID || run.Thread != frame.ThreadID:
		return errors.New("is outside its run")
	case event.Type != RunFinished && event.Type != RunError:
		return r.readContent(run, event)
	case len(r.open) > 0:
		return errors.New("comes while a message or a tool call is open")
	case event.Type == RunError && (event.Message != "run failed" || event.RunID != "" || event.ThreadID != ""):
		return errors.New(`says more than "run failed"`)
	}
	run.Close = event.Type
	return nil
}

func (r *RunReader) readContent(run *Run, event Event) error {
	cut := strings.LastIndexByte(event.Type, '_') + 1
	family, phase, id := event.Type[:cut], event.Type[cut:], event.MessageID
	var list *[]string
	switch {
	case family == "TEXT_MESSAGE_" && (phase != "START" || event.Role == "assistant"):
		list = &run.Texts
	case family == "REASONING_MESSAGE_":
		list = &run.Reasoning
	case family == "TOOL_CALL_" && phase != "CONTENT":
		list, id = &run.Tools, event.ToolCallID
	}
	switch key := family + id; {
	case list == nil || phase != "START" && phase != "CONTENT" && phase != "END":
		return errors.New("is not an event that a seat may publish")
	case id == "":
		return errors.New("has no id")
	case phase == "START" && r.open[key]:
		return errors.New("opens an id that is open")
	case phase == "START":
		r.open[key], *list = true, append(*list, event.ToolCallName)
	case !r.open[key]:
		return errors.New("has no start before it")
	case phase == "CONTENT":
		(*list)[len(*list)-1] += event.Delta
	default:
		delete(r.open, key)
	}
	return nil
}
