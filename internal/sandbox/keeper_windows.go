package sandbox

import (
	"errors"
	"os"
	"os/exec"
)

func startKeeper(*exec.Cmd) error {
	return errors.New("the process and live tiers need Linux or macOS")
}

// FreezeSignal has no use here, where no program is started.
func FreezeSignal(bool) os.Signal { return nil }
