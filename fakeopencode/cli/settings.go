package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode"
	"github.com/seatcheck/seatcheck/fakeopencode/config"
)

const (
	settingsFormat = 1
	settingsSuffix = ".fake.json"
)

// settings say what the fake plays. install saves them beside the program; variables override them.
type settings struct {
	Format  int    `json:"version"`
	Version string `json:"as"`
	Script  string `json:"script,omitempty"`
	Bun     string `json:"bun,omitempty"`

	line      int
	pure      bool
	listening func(url, password string) error
	// pluginOutput takes what plugins print, in place of stdout.
	pluginOutput *os.File
}

func loadSettings() (*settings, error) {
	s, err := installedSettings()
	if err != nil {
		return nil, err
	}
	s.Script = cmp.Or(os.Getenv("FAKEOPENCODE_SCRIPT"), s.Script)
	s.Bun = cmp.Or(os.Getenv("FAKEOPENCODE_BUN"), s.Bun)
	if err := s.play(cmp.Or(os.Getenv("FAKEOPENCODE_VERSION"), s.Version, fakeopencode.Version2)); err != nil {
		return nil, fmt.Errorf("FAKEOPENCODE_VERSION: %w", err)
	}
	return s, nil
}

func installedSettings() (*settings, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	path := program + settingsSuffix
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &settings{Format: settingsFormat}, nil
	}
	var s settings
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	if err == nil && s.Format != settingsFormat {
		err = fmt.Errorf("version %d is not %d", s.Format, settingsFormat)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w; run 'fakeopencode install' again", path, err)
	}
	return &s, nil
}

// play chooses the version. A bare line stands for its measured version.
func (s *settings) play(version string) (err error) {
	version = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(version)), "v")
	version = cmp.Or(map[string]string{"1": fakeopencode.Version1, "2": fakeopencode.Version2}[version], version)
	s.Version = version
	s.line, err = fakeopencode.Line(version)
	return err
}

func (s *settings) credentials() (user, password string) {
	return config.Source{Line: s.line, Env: os.Environ()}.Login()
}
