package connector

import (
	"path/filepath"
	"testing"

	"github.com/seatcheck/seatcheck/connector/internal/settings"
)

func TestOnlyAFixedIDHasAnEventLogOnDisk(t *testing.T) {
	home := t.TempDir()
	for id, want := range map[string]string{"": "", "ada": filepath.Join(home, ".cotal", "events", "demo.local.ada.jsonl")} {
		loaded, err := settings.Load([]string{"COTAL_NAME=ada", "COTAL_ID=" + id, "COTAL_OPENCODE_HOME=" + home, "COTAL_WORKSPACE_ROOT=" + home}, Flags{})
		if err != nil {
			t.Fatal(err)
		}
		if got := eventLog(loaded); got != want {
			t.Errorf("the log of id %q is %q, want %q", id, got, want)
		}
	}
}
