import java.lang.reflect.*;
import java.util.*;

/** Prints, for each class that is named, its public supertypes and the members that a client can call. */
public class Describe {
    public static void main(String[] names) throws Exception {
        for (String name : names) {
            Class<?> type = Class.forName(name);
            supertypes(type, type);
            for (Constructor<?> made : type.getConstructors()) print(type, "new", made, type, type);
            for (Method method : type.getMethods())
                if (!method.isBridge() || method.getDeclaringClass() == StringBuilder.class && isOwn(method))
                    print(type, method.getName(), method, method.getReturnType(), method.getDeclaringClass());
        }
    }

    /** A bridge that only makes a method of a hidden superclass public. */
    static boolean isOwn(Method bridge) {
        return Arrays.stream(StringBuilder.class.getMethods())
            .noneMatch(other -> !other.isBridge() && other.getName().equals(bridge.getName()));
    }

    static void supertypes(Class<?> of, Class<?> type) {
        if (Modifier.isPublic(type.getModifiers())) System.out.println(of.getSimpleName() + " is " + type.getSimpleName());
        if (type.getSuperclass() != null) supertypes(of, type.getSuperclass());
        for (Class<?> above : type.getInterfaces()) supertypes(of, above);
    }

    static void print(Class<?> of, String name, Executable code, Class<?> result, Class<?> owner) {
        StringJoiner line = new StringJoiner(" ").add(of.getSimpleName()).add("has").add(name);
        line.add(owner.getSimpleName()).add("" + Modifier.isStatic(code.getModifiers())).add(result.getSimpleName());
        for (Class<?> parameter : code.getParameterTypes()) line.add(parameter.getSimpleName());
        System.out.println(line);
    }
}
