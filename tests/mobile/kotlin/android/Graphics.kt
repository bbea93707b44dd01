package android.graphics

object Color {
    const val BLACK = -16777216
    const val BLUE = -16776961
    const val GRAY = -7829368
    const val LTGRAY = -3355444
}
