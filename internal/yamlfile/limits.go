package yamlfile

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// The parser's cost grows with the square of a document's depth and of a mapping's
// keys, and it stores with each value all the keys that lead to it.
const (
	maxDepth   = 64
	maxKeys    = 1000
	maxKeyPath = 1 << 10
)

// checkShape reads the tokens alone, so that it refuses before the parser has begun.
func (f *File) checkShape(tokens token.Tokens) error {
	var open nesting
	for _, t := range tokens {
		open.follow(t)
		if err := cmp.Or(open.check(), checkToken(t)); err != nil {
			return f.errorAt(t, err)
		}
	}
	return nil
}

// checkToken refuses what the library would misread. It drops a tag in silence,
// or panics if a list is due there, and it drops all that follows an empty document.
func checkToken(t *token.Token) error {
	switch {
	case t.Type == token.TagType:
		return errors.New("a ! starts a YAML tag, and tags are not supported; put text that starts with ! in quotes")
	case t.Type == token.DocumentHeaderType && t.PreviousType() == token.DocumentHeaderType:
		return errSecondDocument
	}
	return nil
}

// nesting holds the lists and mappings that are open, outermost first.
type nesting []collection

type collection struct {
	bracketed bool
	// indent is in half columns: a list may start in the column of its key, and is still inside it.
	indent int
	// keys counts a mapping's keys so far, and keyPath the bytes of those that lead to its latest value.
	keys, keyPath int
}

func (n nesting) innermost() collection {
	if len(n) == 0 {
		return collection{}
	}
	return n[len(n)-1]
}

func (n nesting) check() error {
	switch {
	case len(n) > maxDepth:
		return fmt.Errorf("values are nested deeper than the limit of %d", maxDepth)
	case n.innermost().keys > maxKeys:
		return fmt.Errorf("a mapping has more than the limit of %d keys", maxKeys)
	case n.innermost().keyPath > maxKeyPath:
		return fmt.Errorf("this key and those above it are longer than the limit of %d bytes", maxKeyPath)
	}
	return nil
}

func (n *nesting) follow(t *token.Token) {
	switch {
	case t.Type == token.SequenceStartType, t.Type == token.MappingStartType:
		*n = append(*n, collection{bracketed: true, keyPath: n.innermost().keyPath})
	case t.Type == token.SequenceEndType, t.Type == token.MappingEndType:
		if n.innermost().bracketed {
			*n = (*n)[:len(*n)-1]
		}
	case t.Type == token.SequenceEntryType, t.Type == token.MappingKeyType:
		n.indent(2*t.Position.Column + 1)
	case t.NextType() == token.MappingValueType:
		n.indent(2 * t.Position.Column)
		outer, mapping := (*n)[:len(*n)-1], &(*n)[len(*n)-1]
		mapping.keys++
		mapping.keyPath = outer.innermost().keyPath + len(t.Value)
	}
}

// indent makes the collection at that indent the innermost. Between brackets, indents mean nothing.
func (n *nesting) indent(to int) {
	if n.innermost().bracketed {
		return
	}
	for n.innermost().indent > to {
		*n = (*n)[:len(*n)-1]
	}
	if len(*n) == 0 || n.innermost().indent < to {
		*n = append(*n, collection{indent: to, keyPath: n.innermost().keyPath})
	}
}

// checkAliases bounds what the aliases would add to the document if they were written out.
func (f *File) checkAliases() error {
	e := expansion{sizes: map[string]int{}}
	if ast.Walk(&e, f.Root); e.tooMuch != nil {
		return f.errorAt(e.tooMuch, fmt.Errorf("aliases repeat more than the limit of %d MiB", MaxSize>>20))
	}
	return nil
}

// expansion counts the bytes of a document, with each alias at the size of its anchor's value.
type expansion struct {
	total, repeated int
	sizes           map[string]int
	tooMuch         *token.Token
}

func (e *expansion) Visit(node ast.Node) ast.Visitor {
	if node == nil || e.tooMuch != nil {
		return nil
	}
	switch n := node.(type) {
	case *ast.AnchorNode:
		start := e.total
		ast.Walk(e, n.Value)
		e.sizes[n.Name.GetToken().Value] = e.total - start
		return nil
	case *ast.AliasNode:
		size := e.sizes[n.Value.GetToken().Value]
		e.total += size
		if e.repeated += size; e.repeated > MaxSize {
			e.tooMuch = n.GetToken()
		}
	default:
		e.total += len(n.GetToken().Value) + 1
	}
	return e
}
