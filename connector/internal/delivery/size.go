package delivery

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// A Size is how much room a text takes, or has.
type Size struct{ Bytes, Lines int }

// PageSize bounds the messages of one prompt or tool result. With all that is put around them,
// they stay below the 50 KiB and 2,000 lines at which OpenCode cuts a tool's output.
var PageSize = Size{Bytes: 32 << 10, Lines: 1000}

// The parts of a text that are shown if it is over a page.
var (
	headSize = Size{Bytes: 16 << 10, Lines: 500}
	tailSize = Size{Bytes: 4 << 10, Lines: 100}
)

// longestLine is where OpenCode's read tool cuts a line.
const longestLine = 2000

func sizeOf(text string) Size { return Size{len(text), strings.Count(text, "\n") + 1} }

func (s Size) holds(other Size) bool { return other.Bytes <= s.Bytes && other.Lines <= s.Lines }

// take uses up some of the room, if there is that much.
func (s *Size) take(other Size) bool {
	if !s.holds(other) {
		return false
	}
	s.Bytes, s.Lines = s.Bytes-other.Bytes, s.Lines-other.Lines
	return true
}

// shownSize is that of a peer's text as it is shown. One that is over a page takes a whole one.
func shownSize(head, text string) (size Size, whole bool) {
	if len(text) <= PageSize.Bytes {
		if size = sizeOf(head + body(text)); PageSize.holds(size) {
			return size, true
		}
	}
	return PageSize, false
}

// fitting counts the bytes of a text, from the end that next reads, that fit into a size when shown.
func fitting(text string, room Size, next func(rest string) (r rune, length int, after string)) (bytes int) {
	for text != "" {
		r, length, after := next(text)
		shown := Size{Bytes: length}
		if strings.ContainsRune(lineBreaks, r) {
			shown = Size{Bytes: len(indent), Lines: 1}
		}
		if !room.take(shown) {
			break
		}
		bytes, text = bytes+length, after
	}
	return bytes
}

func head(text string, room Size) string {
	return text[:fitting(text, room, func(rest string) (rune, int, string) {
		r, length := utf8.DecodeRuneInString(rest)
		return r, length, rest[length:]
	})]
}

func tail(text string, room Size) string {
	return text[len(text)-fitting(text, room, func(rest string) (rune, int, string) {
		r, length := utf8.DecodeLastRuneInString(rest)
		return r, length, rest[:len(rest)-length]
	}):]
}

// Save keeps a text where the model can read it, and returns the file's path.
type Save func(text string) (path string, err error)

// shorten returns the two ends of a text, and a line that says how to get at the rest, or why not.
func (save Save) shorten(text string) (ends, rest string, err error) {
	first := head(text, headSize)
	ends = first + " … " + tail(text[len(first):], tailSize)
	rest = fmt.Sprintf("(The text above has %d bytes, so its middle is left out. ", len(text))
	path, err := save(text)
	where := fmt.Sprintf("%q", path)
	if folded := fold(text); err == nil && folded != text {
		path, err = save(folded)
		where += fmt.Sprintf(", and with its long lines broken in %q", path)
	}
	if err != nil {
		return ends, rest + fmt.Sprintf("The whole cannot be saved: %q. Ask for it in smaller parts.)", err), err
	}
	return ends, rest + "The whole is in the file " + where + ": read or search it in parts.)", nil
}

// fold breaks the lines that OpenCode's read tool would cut.
func fold(text string) string {
	var folded strings.Builder
	for line := range strings.Lines(text) {
		for len(line) > longestLine {
			part := head(line, Size{longestLine, longestLine})
			folded.WriteString(part + "\n")
			line = line[len(part):]
		}
		folded.WriteString(line)
	}
	return folded.String()
}

// Fit shortens a tool's result that is well over a page.
func (save Save) Fit(result string) string {
	if (Size{PageSize.Bytes * 5 / 4, PageSize.Lines * 5 / 4}).holds(sizeOf(result)) {
		return result
	}
	ends, rest, _ := save.shorten(result) // The model is told of an error, and can call again.
	return ends + "\n" + rest
}

// size is the room that the item takes on a page.
func (i Item) size() Size {
	size, _ := shownSize(entryHead(i)+i.rest, i.Text)
	return size
}

// shortened is the item as it fits on a page. If its whole cannot be saved, it says so.
func (i Item) shortened(save Save) (_ Item, err error) {
	if _, whole := shownSize(entryHead(i), i.Text); !whole {
		i.Text, i.rest, err = save.shorten(i.Text)
	}
	return i, err
}

// fit shortens an item that is over a page. It leaves one alone whose whole cannot be saved.
func (i *Item) fit(save Save) error {
	short, err := i.shortened(save)
	if err == nil {
		*i = short
	}
	return err
}

// A Page is the messages of one tool result.
type Page struct {
	Entries []string
	room    Size
	save    Save
}

// NewPage returns an empty page, which has room for any one item.
func NewPage(save Save) *Page { return &Page{room: PageSize, save: save} }

// Add shows an item if there is room for it. Once there is not, the page is full.
func (p *Page) Add(item Item) bool {
	if !p.room.take(item.size()) {
		p.room = Size{}
		return false
	}
	item, _ = item.shortened(p.save) // The model is told of an error, and the channel has the text.
	p.Entries = append(p.Entries, Entry(item))
	return true
}
