import java.io.File;
import java.lang.reflect.*;
import java.net.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import javax.tools.*;

/**
 * Compiles the programs `FOLDER/NAME/Main.java` together and runs each. A line that ends in `//?` is a guess:
 * if the compiler refuses it, it is blanked in the file. Any other error is the generator's.
 */
public class Runner {
    public static void main(String[] args) throws Exception {
        File[] folders = new File(args[0]).listFiles(File::isDirectory);
        File classes = new File(args[0], "classes");
        List<File> waiting = new ArrayList<>();
        for (File folder : folders) waiting.add(new File(folder, "Main.java"));
        for (int start = 0; start < waiting.size(); start += 200)
            while (!compile(waiting.subList(start, Math.min(start + 200, waiting.size())), classes)) {}
        ClassLoader loader = new URLClassLoader(new URL[] {classes.toURI().toURL()});
        for (File folder : folders) {
            System.out.println("\n@program " + folder.getName());
            try {
                Method main = loader.loadClass(folder.getName() + ".Main").getMethod("main", String[].class);
                main.invoke(null, (Object) new String[0]);
            } catch (InvocationTargetException | LinkageError thrown) {
                System.out.println("\n@threw");
            }
        }
    }

    static boolean compile(List<File> files, File classes) throws Exception {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        DiagnosticCollector<JavaFileObject> found = new DiagnosticCollector<>();
        StandardJavaFileManager manager = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8);
        List<String> options = List.of("-d", classes.getPath(), "-proc:none", "-nowarn", "-Xmaxerrs", "99999",
            "-XDstringConcat=inline");
        if (compiler.getTask(null, manager, found, options, null, manager.getJavaFileObjectsFromFiles(files)).call())
            return true;
        boolean hasChanged = false;
        for (Diagnostic<? extends JavaFileObject> error : found.getDiagnostics()) {
            if (error.getKind() != Diagnostic.Kind.ERROR) continue;
            Path path = Paths.get(error.getSource().toUri());
            List<String> lines = Files.readAllLines(path);
            int line = (int) error.getLineNumber() - 1;
            if (lines.get(line).endsWith("//?")) {
                lines.set(line, "");
                Files.write(path, lines);
                hasChanged = true;
            }
        }
        if (!hasChanged) throw new AssertionError(found.getDiagnostics());
        return false;
    }
}
