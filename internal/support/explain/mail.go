package explain

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"io"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/mail"
	"net/textproto"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/paydrill/paydrill/internal/support/capture"
)

// deepestMail bounds parts within parts, and mails forwarded within mails.
const deepestMail = 8

// unpackMail returns a saved email's text and each of its attachments, or nil if the file is no email.
func unpackMail(file opened) ([]opened, error) {
	if len(file.head) > capture.MaxPaste {
		return nil, nil
	}
	message, err := mail.ReadMessage(strings.NewReader(file.head))
	if err != nil || message.Header.Get("MIME-Version") == "" || message.Header.Get("From") == "" {
		return nil, nil //nolint:nilerr // it is some other text
	}
	return mailParts(file.name, textproto.MIMEHeader(message.Header), message.Body, 0)
}

func mailParts(name string, header textproto.MIMEHeader, body io.Reader, depth int) ([]opened, error) {
	// A part with no readable type is plain text.
	kind, parameters, _ := mime.ParseMediaType(header.Get("Content-Type"))
	_, disposition, _ := mime.ParseMediaType(header.Get("Content-Disposition"))
	switch strings.ToLower(header.Get("Content-Transfer-Encoding")) {
	case "base64":
		body = base64.NewDecoder(base64.StdEncoding, body)
	case "quoted-printable":
		body = quotedprintable.NewReader(body)
	}
	switch attached := cmp.Or(disposition["filename"], parameters["name"]); {
	case depth > deepestMail, strings.HasPrefix(kind, "image/"):
		return nil, nil
	case strings.HasPrefix(kind, "multipart/"):
		return eachMailPart(name, multipart.NewReader(body, parameters["boundary"]), kind == "multipart/alternative", depth)
	case kind == "message/rfc822":
		forwarded, err := mail.ReadMessage(body)
		if err != nil {
			return nil, err
		}
		return mailParts(name, textproto.MIMEHeader(forwarded.Header), forwarded.Body, depth+1)
	case attached != "":
		name = strings.TrimPrefix(name+"/"+attached, "/")
	default:
		if decoded, err := charset.NewReaderLabel(parameters["charset"], body); err == nil {
			body = decoded
		}
	}
	part, err := load(File{name, body})
	if err != nil {
		part = opened{name: name} // so that it is named as one in which nothing was found
	}
	return []opened{part}, nil
}

// eachMailPart takes only the first of alternatives, which is the plainest.
func eachMailPart(name string, reader *multipart.Reader, alternatives bool, depth int) (all []opened, _ error) {
	for !alternatives || all == nil {
		part, err := reader.NextRawPart()
		if err == io.EOF { //nolint:errorlint // a mail that is cut short wraps it
			break
		} else if err != nil {
			return nil, err
		}
		whole, err := io.ReadAll(part) // load may leave the rest of a part for later
		if err != nil {
			return nil, err
		}
		parts, err := mailParts(name, part.Header, bytes.NewReader(whole), depth+1)
		if err != nil {
			return nil, err
		}
		all = append(all, parts...)
	}
	return all, nil
}
