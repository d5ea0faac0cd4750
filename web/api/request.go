package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/storage"
)

const (
	// CLIAgent is the User-Agent by which an event's history knows the CLI.
	CLIAgent = "hookonce-cli"
	// LargestPage is the highest limit of a list.
	LargestPage = 1000
	defaultPage = 50
)

// allowOnly refuses a query that holds anything else, since a parameter that
// was ignored would select more than was meant.
func allowOnly(names []string) echo.MiddlewareFunc {
	hint := "this route takes none"
	if len(names) > 0 {
		hint = "this route takes " + strings.Join(names, ", ")
	}
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			query, err := url.ParseQuery(c.QueryString())
			if err != nil {
				return invalid("the query cannot be read: %v", err)
			}
			for name, values := range query {
				if !slices.Contains(names, name) {
					return invalid("unknown query parameter %q; %s", name, hint)
				}
				if len(values) > 1 {
					return invalid("the query parameter %q is given more than once", name)
				}
			}
			return next(c)
		}
	}
}

// pathValue is a path parameter, decoded exactly once. Echo routes on the raw
// path when there is one, and on the decoded path otherwise.
func pathValue(c echo.Context, name string) string {
	if c.Request().URL.RawPath == "" {
		return c.Param(name)
	}
	value, _ := url.PathUnescape(c.Param(name)) // net/http has refused bad escapes
	return value
}

// decode reads a body that is empty or one JSON object, with no unknown field.
func decode(c echo.Context, into any) error {
	body, err := io.ReadAll(c.Request().Body)
	if body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF"))); err != nil || len(body) == 0 {
		return err
	}
	if body[0] != '{' || !json.Valid(body) {
		return invalid("the body must be one JSON object")
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return invalid("the field %q must be a %s", strings.TrimPrefix(wrong.Field, "Filter."), wrong.Type.Kind())
	}
	if err != nil {
		return invalid("%s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// decodeNothing is decode for a route with no fields, where one such as
// dry_run must not be passed over.
func decodeNothing(c echo.Context) error { return decode(c, &struct{}{}) }

func paging(c echo.Context) (after storage.ID, limit int, err error) {
	limit = defaultPage
	if text := c.QueryParam("limit"); text != "" {
		if limit, err = strconv.Atoi(text); err != nil || limit < 1 || limit > LargestPage {
			return after, 0, invalid("limit must be a number from 1 to %d", LargestPage)
		}
	}
	if text := c.QueryParam("cursor"); text != "" {
		if after, err = storage.ParseID(text); err != nil {
			return after, 0, invalid("cursor must be the value of next in an earlier page")
		}
	}
	return after, limit, nil
}

// by says where an action came from, for the log and the event's history.
func (a *api) by(c echo.Context) string {
	request, via := c.Request(), "API"
	if request.UserAgent() == CLIAgent {
		via = "CLI"
	} else if request.Header.Get("Authorization") == "" || request.Header.Get("Sec-Fetch-Site") != "" {
		via = "dashboard"
	}
	return via + " from " + receiver.ClientAddress(a.Config().TrustedProxies, request.RemoteAddr, request.Header).String()
}
