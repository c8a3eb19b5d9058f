package kafka

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

func (p *properties) sasl() (sasl.Mechanism, error) {
	const plainText, scram256, scram512 = "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"
	name := strings.ToUpper(p.text(keyMechanism))
	if err := oneOf(keyMechanism, name, plainText, scram256, scram512); err != nil {
		return nil, err
	}
	options, err := parseJAAS(p.text(keyJAAS))
	if err != nil {
		return nil, err
	}
	user, password := options["username"], options["password"]
	auth := scram.Auth{User: user, Pass: password, IsToken: strings.EqualFold(options["tokenauth"], "true")}
	switch {
	case user == "" || password == "":
		return nil, fmt.Errorf("%s must have a username and a password", keyJAAS)
	case name == plainText:
		return plain.Auth{User: user, Pass: password}.AsMechanism(), nil
	case name == scram256:
		return auth.AsSha256Mechanism(), nil
	default:
		return auth.AsSha512Mechanism(), nil
	}
}

// jaasValue is a word, or text in either kind of quotes.
const jaasValue = `("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s"';=]+)`

var (
	jaasHead    = regexp.MustCompile(`^\s*[\w.$]+\s+(?i:required|requisite|sufficient|optional)\b`)
	jaasOption  = regexp.MustCompile(`^\s*([\w.$-]+)\s*=\s*` + jaasValue)
	jaasEnd     = regexp.MustCompile(`^\s*;?\s*$`)
	jaasEscape  = regexp.MustCompile(`\\.`)
	jaasControl = map[string]string{`\a`: "\a", `\b`: "\b", `\f`: "\f", `\n`: "\n", `\r`: "\r", `\t`: "\t", `\v`: "\v"}

	// errJAAS quotes none of the text, which holds a password.
	errJAAS = errors.New(keyJAAS + ` must have the form: LoginModule required username="..." password="...";`)
)

// parseJAAS returns the options of the one login module that a JAAS configuration has.
func parseJAAS(text string) (map[string]string, error) {
	head := jaasHead.FindString(text)
	if head == "" {
		return nil, errJAAS
	}
	options := map[string]string{}
	for text = text[len(head):]; !jaasEnd.MatchString(text); {
		match := jaasOption.FindStringSubmatch(text)
		if match == nil {
			return nil, errJAAS
		}
		options[match[1]], text = unquote(match[2]), text[len(match[0]):]
	}
	return options, nil
}

func unquote(value string) string {
	if value[0] != '"' && value[0] != '\'' {
		return value
	}
	return jaasEscape.ReplaceAllStringFunc(value[1:len(value)-1], func(escape string) string {
		if control, ok := jaasControl[escape]; ok {
			return control
		}
		return escape[1:]
	})
}
