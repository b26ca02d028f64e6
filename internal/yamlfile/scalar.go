package yamlfile

import "github.com/goccy/go-yaml/ast"

// KeepText keeps [File.Decode] from reading a bare 1.10 or 007 as the text "1.1" or "7".
// IsText is given the keys that lead to each number or switch, outermost first.
func (f *File) KeepText(isText func(keys []string) bool) { keepText(f.Root, nil, isText) }

func keepText(node ast.Node, keys []string, isText func([]string) bool) ast.Node {
	switch n := node.(type) {
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
		if len(keys) > 0 && isText(keys) {
			return ast.String(n.GetToken())
		}
	case *ast.MappingNode:
		for _, pair := range n.Values {
			pair.Value = keepText(pair.Value, append(keys, pair.Key.GetToken().Value), isText)
		}
	case *ast.SequenceNode:
		for i, item := range n.Values {
			n.Values[i] = keepText(item, keys, isText)
		}
	case *ast.AnchorNode:
		n.Value = keepText(n.Value, keys, isText)
	}
	return node
}
