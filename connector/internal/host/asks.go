package host

import "maps"

// asked notes a permission request or a question.
func (h *Host) asked(s *session, request string) {
	h.asks[request] = s.id
	h.emit(Waiting{true})
}

func (h *Host) answered(s *session, request string, rejected bool) {
	delete(h.asks, request)
	s.rejected = s.rejected || rejected
	h.emit(Waiting{len(h.asks) > 0})
}

// dropAsks forgets what a session has asked, once nothing there waits for the answer.
func (h *Host) dropAsks(id string) {
	waiting := len(h.asks)
	maps.DeleteFunc(h.asks, func(_, session string) bool { return session == id })
	if len(h.asks) < waiting {
		h.emit(Waiting{len(h.asks) > 0})
	}
}

// dropAsksBelow does that for the subagents of a turn whose events were lost, as theirs will have been too.
func (h *Host) dropAsksBelow(id string) {
	for _, session := range h.asks {
		if h.session(session).info.Parent == id {
			h.dropAsks(session)
		}
	}
}
