// Many packages have a file for each Unix that their authors knew of, and none for WASI. If such a package would not
// compile, the file that it has for Linux or for browsers stands in.

package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/build"
	"go/doc"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A sourceFile holds a file's names. A method's or a field's begins with a dot. A method is also declared as
// TYPE.NAME, which no two files may share.
type sourceFile struct {
	name, packageName string
	imports           []string
	declared, used    map[string]bool
	// An init, or an exported method such as String, takes effect though nothing names it.
	actsUnnamed bool
}

// addStandIns adds files to the package, and returns their names. It adds none unless a name is used and not
// declared, so it changes no package that compiles as it is.
func addStandIns(p *build.Package) (added []string) {
	candidates := standInsFor(p)
	if len(candidates) == 0 {
		return nil
	}
	declared, used := map[string]bool{}, map[string]bool{}
	include := func(file sourceFile) {
		maps.Copy(declared, file.declared)
		maps.Copy(used, file.used)
	}
	for _, name := range p.GoFiles {
		include(readNames(p.Dir, name))
	}
	// A package with no file for WASI gets all of Linux's.
	takesAll := len(p.GoFiles) == 0
	// Linux's files may count on each other in ways that no name shows.
	hasLinuxFile := false
	isWanted := func(file sourceFile) bool {
		isNeeded := (takesAll || hasLinuxFile && file.actsUnnamed) && fitsSystem(p, "linux", file.name)
		for name := range file.declared {
			if declared[name] && name[0] != '.' {
				return false
			}
			isNeeded = isNeeded || used[name] && !declared[name]
		}
		return isNeeded
	}
	for index := slices.IndexFunc(candidates, isWanted); index >= 0; index = slices.IndexFunc(candidates, isWanted) {
		file := candidates[index]
		include(file)
		hasLinuxFile = hasLinuxFile || fitsSystem(p, "linux", file.name)
		candidates, added = slices.Delete(candidates, index, index+1), append(added, file.name)
		p.Name = cmp.Or(p.Name, file.packageName)
		for _, path := range file.imports {
			p.Imports = append(p.Imports, path)
			p.ImportPos[path] = append(p.ImportPos[path], token.Position{Filename: filepath.Join(p.Dir, file.name)})
		}
	}
	p.GoFiles = slices.Sorted(slices.Values(append(p.GoFiles, added...)))
	p.Imports = slices.Compact(slices.Sorted(slices.Values(p.Imports)))
	p.IgnoredGoFiles = slices.DeleteFunc(p.IgnoredGoFiles, func(name string) bool { return slices.Contains(added, name) })
	return added
}

// reportStandIns names the files. One for browsers gets a warning, as it often does less than Linux's.
func reportStandIns(p *Package) {
	if len(p.standIns) == 0 {
		return
	}
	report := fmt.Sprintf("%s has no code for WASI, so it is built with its %s", p.Path, strings.Join(p.standIns, ", "))
	if slices.ContainsFunc(p.standIns, func(name string) bool { return !fitsSystem(p.Package, "linux", name) }) {
		warn(token.Position{}, "%s; code for browsers may not behave as that for Linux does", report)
	} else {
		note(report)
	}
}

// standInsFor lists the files that might stand in, the best first. Linux's give the native result, but those that make
// system calls seldom compile.
func standInsFor(p *build.Package) []sourceFile {
	var portable, forBrowsers, others []sourceFile
	for _, name := range p.IgnoredGoFiles {
		isForLinux := fitsSystem(p, "linux", name)
		// A file that fits WASI and is still ignored needs cgo.
		if !isForLinux && !fitsSystem(p, "js", name) || fitsSystem(p, "wasip1", name) {
			continue
		}
		switch file := readNames(p.Dir, name); {
		case slices.Contains(file.imports, "C") || slices.Contains(file.imports, "syscall/js"):
		case !isForLinux:
			forBrowsers = append(forBrowsers, file)
		case usesSystemCalls(file):
			others = append(others, file)
		default:
			portable = append(portable, file)
		}
	}
	return slices.Concat(portable, forBrowsers, others)
}

func fitsSystem(p *build.Package, system, name string) bool {
	context := buildContext
	context.GOOS = system
	fits, _ := context.MatchFile(p.Dir, name)
	return fits && !strings.HasSuffix(name, "_test.go")
}

func usesSystemCalls(file sourceFile) bool {
	return slices.Contains(file.imports, "syscall") || slices.Contains(file.imports, "golang.org/x/sys/unix")
}

func readNames(directory, name string) sourceFile {
	read := sourceFile{name: name, declared: map[string]bool{}, used: map[string]bool{}}
	file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(directory, name), nil, 0)
	if err != nil {
		return read
	}
	read.packageName = file.Name.Name
	for name := range file.Scope.Objects {
		read.declared[name] = true
	}
	for _, name := range file.Unresolved {
		if !doc.IsPredeclared(name.Name) {
			read.used[name.Name] = true
		}
	}
	// Another package may declare an exported member, so only unexported ones can be known to be missing.
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.ImportSpec:
			path, _ := strconv.Unquote(node.Path.Value)
			read.imports = append(read.imports, path)
		case *ast.FuncDecl:
			if node.Recv.NumFields() > 0 {
				read.declared["."+node.Name.Name] = true
				read.declared[typeName(node.Recv.List[0].Type)+"."+node.Name.Name] = true
				read.actsUnnamed = read.actsUnnamed || node.Name.IsExported()
			} else if node.Name.Name == "init" {
				read.actsUnnamed = true
			}
		case *ast.StructType:
			declareMembers(read, node.Fields)
		case *ast.InterfaceType:
			declareMembers(read, node.Methods)
		case *ast.SelectorExpr:
			if !node.Sel.IsExported() {
				read.used["."+node.Sel.Name] = true
			}
		}
		return true
	})
	return read
}

// typeName returns T for a receiver such as *T[K].
func typeName(receiver ast.Expr) string {
	for node := range ast.Preorder(receiver) {
		if name, is := node.(*ast.Ident); is {
			return name.Name
		}
	}
	return ""
}

func declareMembers(file sourceFile, members *ast.FieldList) {
	for _, member := range members.List {
		for _, name := range member.Names {
			file.declared["."+name.Name] = true
		}
		// An embedded field has the name of its type.
		if len(member.Names) == 0 {
			ast.Inspect(member.Type, func(node ast.Node) bool {
				if name, is := node.(*ast.Ident); is {
					file.declared["."+name.Name] = true
				}
				return true
			})
		}
	}
}
