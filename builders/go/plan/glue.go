package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
)

// libraryGlue generates a file that has the runtime initialised before a library, which may use or replace
// http.DefaultTransport in its own initialisers.
func libraryGlue(name string) string {
	return "package " + name + "\n\nimport _ \"scission.io/runtime/function\"\n"
}

// A mainPackage holds what package main declares that could be an entry point.
type mainPackage struct {
	positions *token.FileSet
	exports   []export
	main      *ast.FuncDecl
	// The compiler will report the error.
	hasSyntaxError bool
}

type export struct {
	name *ast.Ident
	// signature is nil for a variable.
	signature *ast.FuncType
}

func readMain(files []string) *mainPackage {
	m := &mainPackage{positions: token.NewFileSet()}
	for _, name := range files {
		file, err := parser.ParseFile(m.positions, name, nil, parser.SkipObjectResolution)
		if err != nil {
			return &mainPackage{hasSyntaxError: true}
		}
		for _, declaration := range file.Decls {
			if function, is := declaration.(*ast.FuncDecl); is && function.Recv == nil && function.Type.TypeParams == nil {
				if function.Name.Name == "main" {
					m.main = function
				}
				m.exports = append(m.exports, export{function.Name, function.Type})
			} else if general, is := declaration.(*ast.GenDecl); is && general.Tok == token.VAR {
				for _, spec := range general.Specs {
					for _, name := range spec.(*ast.ValueSpec).Names {
						m.exports = append(m.exports, export{name: name})
					}
				}
			}
		}
	}
	m.exports = slices.DeleteFunc(m.exports, func(e export) bool { return !e.name.IsExported() })
	return m
}

// hasHandler reports whether Handler may be a handler. Only the running program knows for sure.
func (m *mainPackage) hasHandler() bool {
	return slices.ContainsFunc(m.exports, func(e export) bool {
		return e.name.Name == "Handler" && (e.signature == nil || e.signature.Params.NumFields() >= 2 && e.signature.Results == nil)
	})
}

func (m *mainPackage) hasMain() bool {
	return m.main != nil && m.main.Body != nil && len(m.main.Body.List) > 0
}

func (m *mainPackage) placeOf(name *ast.Ident) token.Position {
	place := m.positions.Position(name.Pos())
	place.Filename = relative(place.Filename)
	return place
}

// glue generates the file that connects package main to the runtime. One package may serve several functions, so the
// file registers every export, and each function picks its entry point when it loads.
func (m *mainPackage) glue(directories []string, port string) string {
	if m.hasSyntaxError {
		return "package main\n"
	}
	var text strings.Builder
	text.WriteString("package main\n\nimport scission_function \"scission.io/runtime/function\"\n\nfunc init() {\n")
	for _, directory := range directories {
		fmt.Fprintf(&text, "\tscission_function.RegisterDirectory(%q)\n", directory)
	}
	for _, e := range m.exports {
		value := e.name.Name
		if e.signature == nil {
			value = "&" + value
		}
		fmt.Fprintf(&text, "\tscission_function.Register(%q, %q, %s)\n", e.name.Name, m.placeOf(e.name), value)
	}
	// The compiler reports a main that has parameters or results.
	if m.hasMain() && m.main.Type.Params.NumFields()+m.main.Type.Results.NumFields() == 0 {
		fmt.Fprintf(&text, "\tscission_function.RegisterMain(main, %q, %q)\n", m.placeOf(m.main.Name), port)
	}
	if text.WriteString("}\n"); m.main == nil {
		text.WriteString("\nfunc main() {}\n")
	}
	return text.String()
}
