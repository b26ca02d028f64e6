package yamlfile

import (
	"fmt"

	"github.com/goccy/go-yaml/token"
)

const (
	// MaxDepth is the deepest nesting of lists and mappings.
	MaxDepth = 64
	// MaxValues bounds a document with each alias counted at the size of what it repeats.
	MaxValues = 1 << 20
)

// checkLimits reads the tokens alone, because the parser's cost grows with the square of the depth.
func (f *File) checkLimits(tokens token.Tokens) error {
	var (
		nesting depth
		size    = expansion{sizes: map[string]int{}}
	)
	for _, t := range tokens {
		if nesting.after(t) > MaxDepth {
			return f.errorAt(t, fmt.Errorf("values are nested deeper than the limit of %d", MaxDepth))
		}
		if size.after(t, nesting.level()) > MaxValues {
			return f.errorAt(t, fmt.Errorf("aliases repeat more than the limit of %d values", MaxValues))
		}
	}
	return nil
}

// depth follows how many lists and mappings are open.
type depth struct {
	brackets int
	indents  []int
}

func (d *depth) level() int { return d.brackets + len(d.indents) }

func (d *depth) after(t *token.Token) int {
	switch {
	case t.Type == token.SequenceStartType, t.Type == token.MappingStartType:
		d.brackets++
	case t.Type == token.SequenceEndType, t.Type == token.MappingEndType:
		d.brackets = max(d.brackets-1, 0)
	case d.brackets > 0:
	case t.Type == token.SequenceEntryType, t.Type == token.MappingKeyType:
		// A list may start in the column of its key, so it counts as half a column deeper.
		d.indent(2*t.Position.Column + 1)
	case t.NextType() == token.MappingValueType:
		d.indent(2 * t.Position.Column)
	}
	return d.level()
}

func (d *depth) indent(column int) {
	for len(d.indents) > 0 && d.indents[len(d.indents)-1] >= column {
		d.indents = d.indents[:len(d.indents)-1]
	}
	d.indents = append(d.indents, column)
}

// expansion follows how many tokens the document would have with its aliases written out.
type expansion struct {
	total int
	open  []anchor
	sizes map[string]int
}

type anchor struct {
	name         string
	level, start int
}

func (e *expansion) after(t *token.Token, level int) int {
	startsSibling := t.Type == token.SequenceEntryType || t.Type == token.CollectEntryType || t.NextType() == token.MappingValueType
	for startsSibling && len(e.open) > 0 && e.open[len(e.open)-1].level >= level {
		closed := e.open[len(e.open)-1]
		e.open = e.open[:len(e.open)-1]
		e.sizes[closed.name] = e.total - closed.start
	}
	e.total++
	switch t.PreviousType() {
	case token.AnchorType:
		e.open = append(e.open, anchor{t.Value, level, e.total})
	case token.AliasType:
		e.total += e.sizes[t.Value]
	default:
	}
	return e.total
}
