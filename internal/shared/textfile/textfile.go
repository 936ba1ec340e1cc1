// Package textfile reads what users save, within a stated size.
package textfile

import (
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Bytes reads r exactly as it is, and refuses more than limit bytes.
func Bytes(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, lang.Errorf("it is larger than the limit of %s", size(limit))
	}
	return data, nil
}

// Text is Bytes for text: a byte-order mark is dropped, and UTF-16 behind one becomes UTF-8.
func Text(r io.Reader, limit int64) ([]byte, error) {
	return Bytes(Stream(r), limit)
}

// Stream is Text for what is too large to hold.
func Stream(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

func size(bytes int64) string {
	if bytes >= 1<<20 {
		return fmt.Sprintf("%d MiB", bytes>>20)
	}
	return fmt.Sprintf("%d KiB", bytes>>10)
}
