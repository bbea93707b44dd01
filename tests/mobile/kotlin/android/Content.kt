package android.content

import android.content.res.AssetManager
import android.content.res.Resources
import java.io.File

open class Context {
    lateinit var noBackupFilesDir: File
    lateinit var assets: AssetManager
    val resources = Resources()
}
