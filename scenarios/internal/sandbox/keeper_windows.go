package sandbox

import (
	"errors"
	"os/exec"
)

func startKeeper(*exec.Cmd) error {
	return errors.New("the process and live tiers need Linux or macOS")
}
