package yamlfile

import (
	"slices"

	"github.com/goccy/go-yaml/token"
)

// The library's parser copies the path of keys for each value, a mapping's keys for each key, and
// the rest of the file for each empty value. These limits keep that from growing as a square.
const (
	maxPath  = 512 // bytes in the keys that lead to a value
	maxKeys  = 1000
	maxEmpty = 2000
	maxTabs  = 200 // in a line; the lexer reads ahead from each one
)

// level is a list or a mapping that is open.
type level struct {
	// bracket opened it, or else its entries start at column.
	bracket *token.Token
	column  int
	keys    int
	// key is the length of the present entry's key.
	key int
}

// shape follows a file's nesting through its tokens.
type shape struct {
	levels []level
	empty  int
}

// checkSize runs before the parser.
func (r *reader) checkSize(all token.Tokens) error {
	var s shape
	tokens := slices.DeleteFunc(slices.Clone(all), func(t *token.Token) bool { return t.Type == token.CommentType })
	for i, t := range tokens {
		s.step(tokens[max(0, i-1)], t, tokens[min(len(tokens)-1, i+1)])
		path := 0
		for _, open := range s.levels {
			path += open.key
		}
		switch at := r.at(t); {
		case len(s.levels) > MaxDepth:
			return tooDeep(at)
		case i > 4*MaxValues:
			return tooMany(at)
		case path > maxPath:
			return at.Errorf("this key, with those above it, goes past the limit of %d bytes; if it is text, put it in quotes", maxPath)
		case len(s.levels) > 0 && s.top().keys > maxKeys:
			return at.Errorf("there are more keys on one level than the limit of %d", maxKeys)
		case s.empty > maxEmpty:
			return at.Errorf("there are more empty values, anchors and tags than the limit of %d", maxEmpty)
		}
	}
	return nil
}

func (s *shape) top() *level { return &s.levels[len(s.levels)-1] }

func (s *shape) step(before, t, after *token.Token) {
	inBrackets := len(s.levels) > 0 && s.top().bracket != nil
	switch t.Type {
	case token.DocumentHeaderType, token.DocumentEndType:
		s.empty++
	case token.SequenceStartType, token.MappingStartType:
		s.levels = append(s.levels, level{bracket: t})
	case token.CollectEntryType, token.SequenceEndType, token.MappingEndType:
		if !inBrackets {
			break
		}
		bareKey := s.top().bracket.Type == token.MappingStartType && s.top().key == 0 && before != s.top().bracket
		if bareKey || before.Type == token.MappingValueType {
			s.empty++
		}
		if s.top().key = 0; t.Type != token.CollectEntryType {
			s.levels = s.levels[:len(s.levels)-1]
		}
	case token.SequenceEntryType, token.MappingKeyType, token.MappingValueType:
		start := t
		if t.Type == token.MappingValueType {
			start = before
		}
		s.addEntry(start, t.Type != token.SequenceEntryType, inBrackets)
		ownList := t.Type == token.MappingValueType && after.Type == token.SequenceEntryType && after.Position.Column == start.Position.Column
		if after.Position.Line > t.Position.Line && after.Position.Column <= start.Position.Column && !ownList {
			s.empty++
		}
	case token.AnchorType, token.TagType: // either may stand before no value
		s.empty++
	}
}

// addEntry keeps a key's length while its list goes on, since that may be in the key's own column.
func (s *shape) addEntry(start *token.Token, isKey, inBrackets bool) {
	if !inBrackets {
		s.startEntry(start.Position.Column)
	}
	if isKey && !inBrackets {
		s.top().key = 0
	}
	if isKey || inBrackets {
		s.top().key += len(start.Value) + 1
		s.top().keys++
	}
}

// startEntry closes what is indented further than a block's entry.
func (s *shape) startEntry(column int) {
	for len(s.levels) > 0 && s.top().column > column {
		s.levels = s.levels[:len(s.levels)-1]
	}
	if len(s.levels) == 0 || s.top().column < column {
		s.levels = append(s.levels, level{column: column})
	}
}

func tooDeep(at Position) error {
	return at.Errorf("nesting goes past the limit of %d levels", MaxDepth)
}

func tooMany(at Position) error {
	return at.Errorf("the file goes past the limit of %d values or %d MiB, counting what its aliases stand for", MaxValues, maxExpanded>>20)
}
