package appdb

import (
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Address says where a database is.
type Address struct {
	engine *engine
	// server is the URL without its password. A SQLite database has a path instead.
	server   url.URL
	path     string
	password string
}

// scheme also takes what frameworks put around the name, as in jdbc:mysql: and postgresql+psycopg2:.
var scheme = regexp.MustCompile(`(?is)^(?:jdbc:)?([a-z0-9]+)(?:\+\w+)?:(.*)$`)

// ParseAddress reads a database's URL, as an app's own settings spell it. No error repeats it.
func ParseAddress(typed string) (Address, error) {
	if parts := scheme.FindStringSubmatch(strings.Trim(strings.TrimSpace(typed), `"'`)); parts != nil {
		switch strings.ToLower(parts[1]) {
		case "postgres", "postgresql", "pgsql", "postgis":
			return parseServer(postgres(), parts[2])
		case "mysql", "mysql2", "mariadb", "trilogy":
			return parseServer(mariadb(), parts[2])
		case "sqlite", "sqlite3", "file":
			return parseFile(parts[2])
		}
	}
	return Address{}, errForm()
}

func errForm() error {
	return lang.Errorf("the database's URL cannot be read; write it like postgres://user:password@localhost:5432/shop, mysql://user:password@localhost:3306/shop or sqlite:shop.db")
}

func parseFile(rest string) (Address, error) {
	path, _, _ := strings.Cut(strings.TrimPrefix(rest, "//"), "?")
	if path == "" || strings.Contains(path, ":memory:") {
		return Address{}, lang.Errorf("a SQLite database must be a file that the app uses too, as in sqlite:shop.db")
	}
	// To Django and SQLAlchemy, sqlite:///shop.db is in the current folder. To others it is at the root.
	if _, err := os.Stat(path); strings.HasPrefix(rest, "////") || strings.HasPrefix(rest, "///") && err != nil {
		path = path[1:]
	}
	return Address{engine: sqlite3(), path: path}, nil
}

// atInQuery matches a URL whose only @ is in a parameter's value.
var atInQuery = regexp.MustCompile(`^[^:@/?]*(:\d+)?/[\w-]*\?\w+=.*@`)

// parseServer cuts the password out by hand, since one from a variable is seldom escaped.
func parseServer(engine *engine, rest string) (Address, error) {
	rest, slashes := strings.CutPrefix(rest, "//")
	address, user := Address{engine: engine}, ""
	if at := strings.LastIndex(rest, "@"); at >= 0 && !atInQuery.MatchString(rest) {
		user, address.password, _ = strings.Cut(rest[:at], ":")
		user, address.password, rest = unescaped(user), unescaped(address.password), rest[at+1:]
	}
	server, err := url.Parse(engine.scheme + "://" + rest)
	if err != nil || !slashes {
		return Address{}, errForm()
	}
	query := server.Query()
	if query.Has("password") {
		address.password = query.Get("password")
	}
	if query.Has("user") {
		user = query.Get("user")
	}
	query.Del("password")
	query.Del("user")
	server.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	if user != "" || address.password != "" {
		server.User = url.User(user)
	}
	address.server = *server
	return address, nil
}

func unescaped(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// Password returns the password, or "".
func (a Address) Password() string { return a.password }

// Path returns the file of a SQLite database, or "".
func (a Address) Path() string { return a.path }

// String names the database for a message, with no password and no parameters.
func (a Address) String() string {
	a.server.RawQuery = ""
	return a.With("")
}

// With writes the address with another text, such as ${NAME}, in place of its password.
func (a Address) With(standIn string) string {
	switch {
	case a.path != "":
		return "sqlite:" + a.path
	case a.password == "" || standIn == "":
		return a.server.String()
	}
	return strings.Replace(a.server.String(), "@", ":"+standIn+"@", 1)
}
