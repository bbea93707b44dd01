package android.content.res

import java.io.File

class AssetManager(val directory: File) {
    fun open(fileName: String) = File(directory, fileName).inputStream()
}

class Resources {
    class DisplayMetrics(val density: Float = 2f)

    val displayMetrics = DisplayMetrics()
}
