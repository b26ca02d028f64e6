package names

import (
	"slices"
	"testing"
)

func TestEachListHasItsNamesOnce(t *testing.T) {
	for member, list := range map[string][]string{
		"session.prompt_async": Operations(1), "session.idle": Events(1), "chat.message": Hooks(1),
		"session.interrupt": Operations(2), "session.inbox.enqueued": Events(2), "session.context": Hooks(2),
	} {
		if !slices.Contains(list, member) {
			t.Errorf("%s is not among %v", member, list)
		}
		if distinct := slices.Compact(slices.Sorted(slices.Values(list))); len(distinct) != len(list) {
			t.Errorf("the list with %s repeats a name", member)
		}
	}
}
