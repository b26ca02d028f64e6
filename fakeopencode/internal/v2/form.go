package v2

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

// globalOwner stands in a session's place for a form of the whole location.
const globalOwner = "global"

// A form is a set of questions to the user.
type form struct {
	formBody
	SessionID string `json:"sessionID"`

	in      *engine.Instance
	state   formState
	settled chan struct{}
}

type formBody struct {
	ID       string       `json:"id,omitempty" shape:"prefix=frm_,as=Form.ID"`
	Title    string       `json:"title"`
	Metadata shape.Object `json:"metadata,omitzero" shape:"notnull,as=Form.Metadata"`
	Fields   []formField  `json:"fields" shape:"as=Form.Fields,of=Form.Field"`
}

type formState struct {
	Status  string     `json:"status"`
	Answer  formAnswer `json:"answer,omitzero"`
	Message *string    `json:"message,omitempty"`
}

func (f *form) pending() bool { return f.state.Status == "pending" }

func (d *Dialect) openForm(in *engine.Instance, owner string, sent formBody) *form {
	sent.ID = cmp.Or(sent.ID, d.IDs.Ascending("frm"))
	f := &form{formBody: sent, SessionID: owner, in: in, state: formState{Status: "pending"}, settled: make(chan struct{})}
	d.forms = append(d.forms, f)
	d.announce(in.Directory, "form.created", map[string]*form{"form": f})
	return f
}

func (d *Dialect) settleForm(f *form, kind string, state formState) {
	f.state = state
	d.announce(f.in.Directory, kind, struct {
		about
		ID     string     `json:"id"`
		Answer formAnswer `json:"answer,omitzero"`
	}{about{f.SessionID}, f.ID, state.Answer})
	close(f.settled)
}

func (d *Dialect) cancelForm(f *form, message *string) {
	if f.pending() {
		d.settleForm(f, "form.cancelled", formState{Status: "cancelled", Message: message})
	}
}

// formsAt returns a location's pending forms.
func (d *Dialect) formsAt(in *engine.Instance) []*form {
	return slices.DeleteFunc(append([]*form{}, d.forms...), func(f *form) bool { return f.in != in || !f.pending() })
}

func (d *Dialect) listAllForms(_ *api.Call, in *engine.Instance) (any, error) {
	return d.formsAt(in), nil
}

// ofOwner serves a route of forms, which belong to a session or to a location.
func ofOwner(serve func(*Dialect, *api.Call, *engine.Instance) (any, error)) handler {
	return func(d *Dialect, call *api.Call) (any, error) {
		if call.Vars["sessionID"] == globalOwner {
			return inLocation(serve)(d, call)
		}
		in, err := d.locate(call)
		if err != nil {
			return nil, err
		}
		return serve(d, call, in)
	}
}

// listForms does not load a session's location: one that is not loaded has no forms.
func (d *Dialect) listForms(call *api.Call) (any, error) {
	owner := call.Vars["sessionID"]
	if s := d.Session(owner); s != nil && d.Instance(s.Directory) == nil {
		return data{Data: []form{}}, nil
	}
	return ofOwner(func(d *Dialect, _ *api.Call, in *engine.Instance) (any, error) {
		return data{Data: slices.DeleteFunc(d.formsAt(in), func(f *form) bool { return f.SessionID != owner })}, nil
	})(d, call)
}

func (d *Dialect) findForm(in *engine.Instance, id string) *form {
	for _, f := range d.forms {
		if f.in == in && f.ID == id {
			return f
		}
	}
	return nil
}

func (d *Dialect) createForm(call *api.Call, in *engine.Instance) (any, error) {
	sent, err := body[formBody](call)
	switch {
	case err != nil:
		return nil, err
	case len(sent.Fields) == 0:
		return nil, invalid("Payload", "Missing key\n  at [\"fields\"][0]")
	case d.findForm(in, sent.ID) != nil:
		return nil, conflict("Form already exists: "+sent.ID, sent.ID)
	}
	if problem := checkFields(sent.Fields); problem != "" {
		return nil, badField("fields", problem)
	}
	return data{Data: d.openForm(in, call.Vars["sessionID"], sent)}, nil
}

// onForm serves a route of one form, which must still be pending unless the route only reads.
func onForm(serve func(*Dialect, *api.Call, *form) (any, error)) handler {
	return ofOwner(func(d *Dialect, call *api.Call, in *engine.Instance) (any, error) {
		id, err := param(call, "formID", "frm_")
		switch f := d.findForm(in, id); {
		case f == nil || f.SessionID != call.Vars["sessionID"]:
			return nil, cmp.Or(err, notFound("Form", "Form not found: "+id, "id", id))
		case !f.pending() && call.Method != http.MethodGet:
			return nil, api.Tagged(http.StatusConflict, "FormAlreadySettledError", "Form already settled: "+id, "id", id)
		default:
			return serve(d, call, f)
		}
	})
}

func (d *Dialect) getForm(_ *api.Call, f *form) (any, error) {
	return data{Data: joined(f, map[string]formState{"state": f.state})}, nil
}

func (d *Dialect) dismissForm(call *api.Call, f *form) (any, error) {
	var message *string
	if query := call.URL.Query(); query.Has("message") {
		message = new(query.Get("message"))
	}
	d.cancelForm(f, message)
	return nil, nil
}

func (d *Dialect) replyToForm(call *api.Call, f *form) (any, error) {
	sent, err := body[struct {
		Answer formAnswer `json:"answer" shape:"as=Form.Answer"`
	}](call)
	if err != nil {
		return nil, err
	}
	if problem := checkAnswer(f.Fields, sent.Answer); problem != "" {
		return nil, api.Tagged(http.StatusBadRequest, "FormInvalidAnswerError", problem, "id", f.ID)
	}
	d.settleForm(f, "form.replied", formState{Status: "answered", Answer: sent.Answer})
	return nil, nil
}
