package matchmaker

import (
	"encoding"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tickwire/tickwire/match"
)

type object = map[string]any

var parameterNotes = map[string]string{
	"server": "The game server's own name for itself.",
	"match":  "The match's id.",
	"mode":   "The mode's name. The default is the first mode, or for lobbies any.",
	"player": "A player's id. The default is your own.",
	"offset": "How many to skip, up to 100,000.",
	"limit":  "How many to list, up to 100. The default is 25.",
	"region": "The region that the lobby has chosen.",
	"name":   "Part of the lobby's name, in any letter case.",
	"tag":    "A tag that the lobby must have, as key=value. It may be repeated.",
	"after":  "The `next` of the page before.",
	"before": "The `next` of the page before.",
}

var enumerations = map[reflect.Type]any{
	reflect.TypeFor[match.State]():      []match.State{match.Starting, match.Playing, match.Finished, match.Abandoned, match.Disputed},
	reflect.TypeFor[match.LobbyState](): []match.LobbyState{match.LobbyOpen, match.LobbyQueued, match.LobbyStarting, match.LobbyPlaying},
	reflect.TypeFor[match.Notice]():     []match.Notice{match.Expired, match.Cancelled, match.Kicked, match.StartFailed, match.NoShow, match.Missed},
	reflect.TypeFor[match.Code]():       slices.Sorted(maps.Keys(statusCodes)),
}

// description returns the OpenAPI document of the routes.
var description = sync.OnceValue(func() []byte {
	named, paths := schemas{}, map[string]object{}
	for _, rt := range routes() {
		method, path, _ := strings.Cut(rt.pattern, " ")
		if paths[path] == nil {
			paths[path] = object{}
		}
		paths[path][strings.ToLower(method)] = named.describe(rt, path)
	}
	document, _ := json.MarshalIndent(object{
		"openapi": "3.0.3",
		"info":    object{"title": "Tickwire matchmaker", "version": "1"},
		"servers": []object{{"url": "."}},
		"paths":   paths,
		"components": object{
			"schemas": named,
			"responses": object{"Refusal": object{
				"description": "A refusal. `unavailable` and `rate_limited` are worth trying again.",
				"content":     named.content("application/json", reflect.TypeFor[match.Error]()),
			}},
			"securitySchemes": object{
				"player": object{"type": "http", "scheme": "bearer", "bearerFormat": "JWT"},
				"server": object{"type": "http", "scheme": "bearer", "description": "A game server's credential."},
			},
		},
	}, "", " ")
	return append(document, '\n')
})

// schemas collects the schemas of named structs.
type schemas map[string]object

func (named schemas) describe(rt route, path string) object {
	success := object{"description": "Done.", "content": named.content("application/json", rt.out)}
	if rt.stream {
		success = object{"description": "Server-sent events. The data of each is one JSON value of this schema.", "content": named.content("text/event-stream", rt.out)}
	}
	op := object{
		"operationId": rt.name,
		"summary":     rt.summary,
		"security":    [][]object{anyone: {}, players: {{"player": []string{}}}, servers: {{"server": []string{}}}}[rt.role],
		"responses":   object{"200": success, "default": object{"$ref": "#/components/responses/Refusal"}},
	}
	if rt.in != reflect.TypeFor[none]() {
		op["requestBody"] = object{"required": true, "content": named.content("application/json", rt.in)}
	}
	var parameters []object
	for segment := range strings.SplitSeq(path, "/") {
		if name := strings.Trim(segment, "{}"); name != segment {
			parameters = append(parameters, parameter(name, "path"))
		}
	}
	for _, name := range rt.query {
		parameters = append(parameters, parameter(name, "query"))
	}
	if parameters != nil {
		op["parameters"] = parameters
	}
	return op
}

func parameter(name, in string) object {
	schema := object{"type": "string"}
	switch name {
	case "offset", "limit":
		schema = object{"type": "integer", "minimum": 0}
	case "tag":
		schema = object{"type": "array", "items": schema}
	}
	return object{"name": name, "in": in, "required": in == "path", "description": parameterNotes[name], "schema": schema}
}

func (named schemas) content(mediaType string, t reflect.Type) object {
	return object{mediaType: object{"schema": named.of(t)}}
}

// of describes what encoding/json makes of a type.
func (named schemas) of(t reflect.Type) object {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return named.of(t.Elem())
	case t == reflect.TypeFor[time.Time]():
		return object{"type": "string", "format": "date-time"}
	case t == reflect.TypeFor[[]byte]():
		return object{"type": "string", "format": "byte"}
	case t == reflect.TypeFor[match.Pings]():
		return object{"type": "object", "additionalProperties": object{"type": "integer"}, "description": "Milliseconds of round trip, by region."}
	case enumerations[t] != nil:
		return object{"type": "string", "enum": enumerations[t]}
	case kind == reflect.String || t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return object{"type": "string"}
	case kind == reflect.Bool:
		return object{"type": "boolean"}
	case kind == reflect.Float64:
		return object{"type": "number"}
	case kind == reflect.Slice:
		return object{"type": "array", "items": named.of(t.Elem())}
	case kind == reflect.Map:
		return object{"type": "object", "additionalProperties": named.of(t.Elem())}
	case kind == reflect.Struct:
		name := strings.ToUpper(t.Name()[:1]) + t.Name()[1:]
		if named[name] == nil {
			named[name] = named.ofStruct(t)
		}
		return object{"$ref": "#/components/schemas/" + name}
	}
	return object{"type": "integer"}
}

func (named schemas) ofStruct(t reflect.Type) object {
	properties := object{}
	schema := object{"type": "object", "properties": properties}
	var required []string
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			continue
		}
		if properties[name] = named.of(field.Type); strings.HasSuffix(options, "string") {
			properties[name] = object{"type": "string", "description": "A whole number, in decimal."}
		}
		if !strings.Contains(options, "omit") {
			required = append(required, name)
			schema["required"] = required
		}
	}
	return schema
}
