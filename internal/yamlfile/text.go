package yamlfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the size of the largest file that is read.
const MaxSize = 1 << 20

// Text reads a file that a person wrote, as UTF-8 with LF line ends and no byte order mark.
func Text(path string) (string, error) {
	data, err := readBounded(path)
	if err != nil {
		return "", err
	}
	text, err := decode(path, data)
	return string(text), err
}

// readBounded reads one byte past the limit, which is enough to refuse the file.
func readBounded(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxSize+1))
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func decode(name string, data []byte) ([]byte, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("%s: the file is larger than the limit of %d MiB", name, MaxSize>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	if err != nil {
		return nil, fmt.Errorf("%s:%d: the text is not UTF-8; save the file as UTF-8", name, bytes.Count(text, []byte("\n"))+1)
	}
	return []byte(lineEnds.Replace(string(text))), nil
}
