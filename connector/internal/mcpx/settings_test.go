package mcpx

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// TestOnlyDeclaredSettingsAreRead guards this package and the bridge's JavaScript.
func TestOnlyDeclaredSettingsAreRead(t *testing.T) {
	g, declared := NewWithT(t), new(config).declared()
	sources, err := filepath.Glob("*.go")
	g.Expect(sources, err).To(ContainElement("settings.go"))
	for _, path := range append(sources, "../bridge/index.js") {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		source, err := os.ReadFile(path)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(string(source)).NotTo(MatchRegexp(`os\.(Getenv|LookupEnv|Environ|ExpandEnv|TempDir|User\w+Dir)|settings\.Lookup`), path)
		for _, name := range regexp.MustCompile(settingPrefix+`[A-Z_]+`).FindAllString(string(source), -1) {
			g.Expect(declared).To(HaveKey(name), path)
		}
		if filepath.Ext(path) == ".js" {
			g.Expect(string(source)).NotTo(ContainSubstring("MCPX"))
		}
	}
}

func TestEverySettingIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/mcpx.md")
	for name := range new(config).declared() {
		NewWithT(t).Expect(string(manual), err).To(ContainSubstring(name))
	}
}

func TestSettingsAsPeopleWriteThem(t *testing.T) {
	g := NewWithT(t)
	c, warnings := loadConfig([]string{
		"MCPX_PLUGIN_TOOLS=YES\r", "MCPX_PLUGIN_ANNOTATE=Off", "MCPX_PLUGIN_BACKEND= CLI ", "MCPX_PLUGIN_HEADLESS=no", "MCPX_PLUGIN_DAEMON_TOOLS=Auto",
		`MCPX_PLUGIN_BIN_ARGS=["--config","my file"]`, "MCPX_PLUGIN_DISABLED_TOOLS=a, b c", "MCPX_PLUGIN_DISCOVERY_RETRY=1m30s", "MCPX_PLUGIN_ENV=",
	})
	g.Expect(warnings).To(BeEmpty())
	g.Expect(c).To(Equal(config{
		tools: true, backend: binaryOnly, headless: autoFlag{set: true}, binArgs: []string{"--config", "my file"},
		disabledTools: []string{"a", "b", "c"}, discoveryRetry: 90 * time.Second, env: full, remember: forSession, tempDir: "/tmp",
	}))
}

func TestABadSettingCountsAsUnsetAndIsNamed(t *testing.T) {
	defaults, _ := loadConfig(nil)
	for _, setting := range []string{"TOOLS=2", "ANNOTATE=maybe", "HEADLESS=maybe", "DISCOVERY_RETRY=-1s", "DISCOVERY_RETRY=60", "BIN_ARGS=[1]", "REMEMBER=permanent", "TOOL=1"} {
		g := NewWithT(t)
		c, warnings := loadConfig([]string{settingPrefix + setting})
		name, _, _ := strings.Cut(setting, "=")
		g.Expect(c).To(Equal(defaults), setting)
		g.Expect(warnings).To(HaveExactElements(HavePrefix(settingPrefix + name)))
	}
}
