package pgn

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tombola-p2p/tombola/game/chess/board"
)

// Read returns the games of a file. It skips comments, annotations and
// variations, needs no tags, and checks every move of each main line.
func Read(r io.Reader) ([]Game, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxFileBytes {
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB", MaxFileBytes>>20)
	}
	all := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ", "\ufeff", "", "\x1a", "").Replace(string(text))
	p := parser{position: board.Start()}
	for rest := all; ; {
		rest = strings.TrimLeft(rest, space)
		if rest == "" || len(p.games) > MaxGames {
			break
		}
		size, err := p.parseToken(rest)
		if err != nil {
			line := 1 + strings.Count(all[:len(all)-len(rest)], "\n")
			return nil, fmt.Errorf("line %d, in game %d: %w", line, len(p.games)+1, err)
		}
		rest = rest[size:]
	}
	if p.depth > 0 {
		return nil, errors.New("the file ends inside a variation, expected )")
	}
	if len(p.game.Tags) > 0 || p.position.Ply() > 0 {
		p.finishGame(Unknown)
	}
	if len(p.games) > MaxGames {
		return nil, fmt.Errorf("the file has more than the limit of %d games", MaxGames)
	}
	return p.games, nil
}

const space = " \t\n\v\f"

var (
	tagRegexp = regexp.MustCompile(`^\[\s*(\w+)\s*"((?:[^\\\n]|\\.)*?)"\s*\]`)
	unescape  = strings.NewReplacer(`\\`, `\`, `\"`, `"`)
	// A move number, a numeric annotation, or a mark that stands by itself.
	annotationRegexp = regexp.MustCompile(`^(?:\d*[.…]+|\d+$|\$\d+|(?:[!?=∞±∓⩲⩱]+|\+/?[-=]|[-=]/?\+)$|e\.p\.)`)
	results          = map[string]Result{"1-0": WhiteWins, "0-1": BlackWins, "1/2-1/2": Draw, "½-½": Draw, "*": Unknown}
)

type parser struct {
	games    []Game
	game     Game
	position *board.Position
	depth    int // of variations
}

// parseToken reads one token from the start of text, and returns its size.
func (p *parser) parseToken(text string) (int, error) {
	switch text[0] {
	case ';', '%':
		line, _, _ := strings.Cut(text, "\n")
		return len(line), nil
	case '{':
		if end := strings.IndexByte(text, '}'); end >= 0 {
			return end + 1, nil
		}
		return 0, errors.New("a comment is never closed, expected }")
	case '(':
		p.depth++
		return 1, nil
	case ')':
		p.depth--
		if p.depth < 0 {
			return 0, errors.New("a ) closes no variation")
		}
		return 1, nil
	case '[':
		parts := tagRegexp.FindStringSubmatch(text)
		if parts == nil || p.depth > 0 {
			return 0, fmt.Errorf(`invalid tag at %.24q: a tag is written [Name "value"], before the moves`, text)
		}
		return len(parts[0]), p.addTag(Tag{parts[1], unescape.Replace(parts[2])})
	}
	token := text
	if end := strings.IndexAny(text[1:], space+"{()[;$*"); end >= 0 {
		token = text[:1+end]
	}
	if len(token) > maxTokenBytes { // it would be read again after each move number in it
		return 0, fmt.Errorf("token %.12q has %d bytes, more than the limit of %d", token, len(token), maxTokenBytes)
	}
	if p.depth > 0 {
		return len(token), nil
	}
	if result, is := results[token]; is {
		if tagged := p.findTaggedResult(); tagged != result && tagged != Unknown && result != Unknown {
			return 0, fmt.Errorf("the game ends with %s, but its Result tag says %s; correct one of them", result, tagged)
		}
		p.finishGame(result)
		return len(token), nil
	}
	if annotation := annotationRegexp.FindString(token); annotation != "" {
		return len(annotation), nil
	}
	next, err := p.position.ParseAndPlay(strings.TrimSuffix(token, "e.p."))
	if err == nil {
		p.position = next
	}
	return len(token), err
}

func (p *parser) addTag(t Tag) error {
	if p.position.Ply() > 0 { // the game before had no result
		p.finishGame(Unknown)
	}
	switch {
	case t.Name == "FEN" && t.Value != board.Start().FEN():
		return fmt.Errorf("the FEN tag is %.100q, expected the standard starting position", t.Value)
	case t.Name == "Variant" && !strings.EqualFold(t.Value, "standard") && !strings.EqualFold(t.Value, "chess"):
		return fmt.Errorf("the Variant tag is %.32q, expected Standard", t.Value)
	}
	p.game.Tags = append(p.game.Tags, t)
	return nil
}

func (p *parser) findTaggedResult() Result {
	for _, t := range p.game.Tags {
		if result, is := results[t.Value]; is && t.Name == "Result" {
			return result
		}
	}
	return Unknown
}

// finishGame ends a game. Its Result tag is used if the movetext has no result.
func (p *parser) finishGame(result Result) {
	if result == Unknown {
		result = p.findTaggedResult()
	}
	p.game.Moves, p.game.Result = p.position.History(), result
	p.games = append(p.games, p.game)
	p.game, p.position = Game{}, board.Start()
}
