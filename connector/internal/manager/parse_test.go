package manager

import "testing"

func FuzzTurn(f *testing.F) {
	f.Add([]byte(`{"goalId":"g","once":true,"payload":"{\"context\":\"look\",\"once\":{\"spawner\":\"local.a\"}}"}`))
	f.Add([]byte(`{"goalId":"g","deadlineAt":1,"payload":"{\"context\":null}"}`))
	f.Fuzz(func(t *testing.T, row []byte) {
		if turn, err := parseTurn(row); err == nil && (turn.GoalID == "" || !turn.Once && turn.Deadline.IsZero()) {
			t.Errorf("%+v was accepted, and could not be answered or never ends", turn)
		}
	})
}
