package configs

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileSize = 4 << 20

// fileSet remembers a digest of each file read, by path. An unreadable file has the zero digest.
type fileSet map[string][sha256.Size]byte

// read returns a file's content. Its errors leave out the path, for the caller to show if it may.
func (f fileSet) read(path string) ([]byte, error) {
	content, err := readFile(path)
	var digest [sha256.Size]byte
	if err == nil {
		digest = sha256.Sum256(content)
	}
	// Keep the first of two readings: if they differ, the load saw a mixture and is due again.
	if _, again := f[path]; !again {
		f[path] = digest
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return content, err
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(content) > maxFileSize {
		return nil, errors.New("the file is larger than 4 MiB")
	}
	return content, err
}

// decodeText drops a byte order mark, and decodes UTF-16 if the mark says so.
func decodeText(content []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), content) // these decoders replace, and never fail
	return string(text)
}
