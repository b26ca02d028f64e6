package catalogue

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"testing"
)

var (
	assertion = regexp.MustCompile(`^(g\.Expect|w\.Eventually)\(.*\.(To|NotTo|Should|ShouldNot)$`)
	// These name their subject themselves, or check the scenario's own set-up.
	selfExplaining = regexp.MustCompile(`^(Carry|CarryOnly|Be(Acked|Carried|Reported|Terminated|Submitted)|Succeed|HaveOccurred|matcher)\b`)
)

// "Expected 0 to equal 1" tells a connector's author nothing.
func TestEachExpectationSaysWhatItIsAbout(t *testing.T) {
	paths, _ := filepath.Glob("*.go")
	files := token.NewFileSet()
	for _, path := range paths {
		file, err := parser.ParseFile(files, path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if call, ok := node.(*ast.CallExpr); ok && len(call.Args) == 1 &&
				assertion.MatchString(types.ExprString(call.Fun)) && !selfExplaining.MatchString(types.ExprString(call.Args[0])) {
				t.Errorf("%s: say in words what is expected, and of what", files.Position(call.Rparen))
			}
		}
	}
}
