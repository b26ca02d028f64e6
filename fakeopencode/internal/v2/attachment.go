package v2

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

const plainText = "text/plain"

// An attachment is a file of a prompt as it is sent.
type attachment struct {
	URI string `json:"uri"`
	fileNotes
}

type fileNotes struct {
	Source      json.RawMessage `json:"source,omitempty"`
	Name        string          `json:"name,omitempty" shape:"notnull"`
	Description string          `json:"description,omitempty" shape:"notnull"`
	Mention     json.RawMessage `json:"mention,omitempty"`
}

// A storedFile is an attachment that has been read.
type storedFile struct {
	Data []byte `json:"data"`
	Mime string `json:"mime"`
	fileNotes
}

// storedPrompt is a prompt with its files read.
type storedPrompt struct {
	userPayload
	Files []storedFile `json:"files,omitzero"`
}

// attach reads a prompt's files into it. The model sees those that are text.
func attach(m *engine.Message) error {
	prompt := storedPrompt{userPayload: detailOf(m).fields.(userPayload)}
	if sent := prompt.userPayload.Files; sent != nil {
		prompt.Files = make([]storedFile, len(sent))
	}
	var text strings.Builder
	size := 0
	for i, sent := range prompt.userPayload.Files {
		file, err := sent.read()
		if err != nil {
			return badField("files", err.Error())
		}
		if size += len(file.Data); size > api.MaxBodyBytes {
			return badField("files", fmt.Sprintf("fakeopencode attaches up to %d bytes to a prompt", api.MaxBodyBytes))
		}
		prompt.Files[i] = file
		text.WriteString(file.seen())
	}
	m.Text += text.String()
	if len(prompt.Skills) > 0 {
		return badField("skills", "Skill not found: "+prompt.Skills[0].ID)
	}
	prompt.Skills = nil
	detailOf(m).fields = prompt
	return nil
}

// seen is what the file adds to the text of its prompt.
func (f storedFile) seen() string {
	if f.Mime != plainText {
		return ""
	}
	heading := "\n\nAttached file: " + cmp.Or(f.Name, "inline attachment")
	if f.Description != "" {
		heading += "\nDescription: " + f.Description
	}
	return heading + "\n\n" + string(f.Data)
}

func (a attachment) read() (storedFile, error) {
	file := storedFile{fileNotes: a.fileNotes}
	problem := func(what string) (storedFile, error) { return file, fmt.Errorf("%s: %s", what, a.URI) }
	var err error
	if rest, inline := strings.CutPrefix(a.URI, "data:"); inline {
		if file.Data, err = decodeDataURL(rest); err != nil {
			return problem("Invalid attachment data URL")
		}
		if file.Source == nil {
			file.Source = json.RawMessage(`{"type":"inline"}`)
		}
		return file.typed(), nil
	}
	uri, err := url.Parse(a.URI)
	switch {
	case err != nil || uri.Scheme == "":
		return problem("Invalid attachment URI")
	case uri.Scheme != "file":
		return problem("Unsupported attachment URI")
	}
	if file.Data, err = readRegular(uri.Path); err != nil {
		return problem("Unable to read attachment")
	}
	file.Name, file.Source = cmp.Or(file.Name, filepath.Base(uri.Path)), api.JSON(map[string]string{"type": "uri", "uri": a.URI})
	if file = file.typed(); file.Mime == plainText {
		file.Data = lineRange(file.Data, uri.Query())
	}
	return file, nil
}

func decodeDataURL(rest string) ([]byte, error) {
	header, content, found := strings.Cut(rest, ",")
	if !found {
		return nil, io.ErrUnexpectedEOF
	}
	if strings.HasSuffix(header, ";base64") {
		return base64.StdEncoding.DecodeString(content)
	}
	text, err := url.PathUnescape(content)
	return []byte(text), err
}

// readRegular reads a file that is no device or pipe, and no larger than a request.
func readRegular(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > api.MaxBodyBytes {
		return nil, cmp.Or(err, os.ErrInvalid)
	}
	return os.ReadFile(path)
}

// typed sets the file's type from its content, whatever its sender called it.
func (f storedFile) typed() storedFile {
	if f.Mime = http.DetectContentType(f.Data); strings.HasPrefix(f.Mime, "text/") && utf8.Valid(f.Data) {
		f.Mime = plainText
	}
	return f
}

// lineRange keeps the lines from ?start= to ?end=, counted from 1.
func lineRange(text []byte, query url.Values) []byte {
	lines := strings.Split(string(text), "\n")
	start, err := strconv.Atoi(query.Get("start"))
	if err != nil || start < 1 {
		return text
	}
	end, err := strconv.Atoi(query.Get("end"))
	if err != nil || end < 1 || end > len(lines) {
		end = len(lines)
	}
	return []byte(strings.Join(lines[min(start-1, end):end], "\n"))
}
